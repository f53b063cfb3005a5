#include "plan.h"

#include <algorithm>

#include "evact/core/error.h"
#include "evact/core/overloaded.h"

namespace evact {
namespace {

using dnnl::memory;
using Type = memory::data_type;
using Layout = memory::format_tag;

constexpr auto inference = dnnl::prop_kind::forward_inference;

memory::dims dims(const Extent& extent) { return {extent.begin(), extent.end()}; }

Type type_of(const memory& value) { return value.get_desc().get_data_type(); }

memory::desc channels_last(const Shape& shape, Type type) { return {shape, type, Layout::ndhwc}; }

/// Primitives take their scratch memory from the arena.
dnnl::primitive_attr attributes(const dnnl::post_ops& then = {}) {
  dnnl::primitive_attr result;
  result.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  result.set_post_ops(then);
  return result;
}

}  // namespace

memory PackedWeights::get(const std::string& name, const memory::desc& wanted, dnnl::stream& stream) {
  for (auto [entry, end] = packed_.equal_range(name); entry != end; ++entry) {
    if (entry->second.get_desc() == wanted) return entry->second;
  }
  const Tensor tensor = weights_.at(name).reshaped(wanted.get_dims());
  const Layout row_major = wanted.get_ndims() == 1 ? Layout::a : Layout::abcde;
  memory plain({wanted.get_dims(), Type::f32, row_major}, stream.get_engine(), tensor.data());
  memory packed(wanted, stream.get_engine());
  dnnl::reorder(plain, packed).execute(stream, plain, packed);
  stream.wait();
  return packed_.emplace(name, packed)->second;
}

Plan::Plan(const Graph& graph, const Shape& clip_shape, Precision precision, PackedWeights& weights,
           dnnl::stream stream)
    : stream_(std::move(stream)),
      engine_(stream_.get_engine()),
      input_(channels_last(clip_shape, Type::f32), engine_, DNNL_MEMORY_NONE),
      values_(graph.nodes.size()) {
  const std::vector<Shape> shapes = graph.shapes(clip_shape);
  values_[Graph::input] = convert(input_, precision == Precision::bf16 ? Type::bf16 : Type::f32);
  for (const FusedStep& step : fuse(graph)) lower(graph, step, shapes[step.node], weights);
  for (const auto& [name, value] : graph.outputs) keep_until(values_[value], steps_.size());

  arena_ = memory({{static_cast<int64_t>(place_buffers(buffers_))}, Type::u8, Layout::a}, engine_);
  for (size_t i = 0; i < buffers_.size(); ++i) {
    reserved_[i].set_data_handle(static_cast<std::byte*>(arena_.get_data_handle()) + buffers_[i].offset);
  }
}

void Plan::run(std::span<float> clip) {
  input_.set_data_handle(clip.data());
  for (const Step& step : steps_) step.primitive.execute(stream_, step.arguments);
  stream_.wait();
}

std::span<const float> Plan::output(Value value) const {
  const memory& vector = values_[value];
  return {static_cast<const float*>(vector.get_data_handle()), vector.get_desc().get_size() / sizeof(float)};
}

void Plan::lower(const Graph& graph, const FusedStep& step, const Shape& shape, PackedWeights& weights) {
  const Node& node = graph.nodes[step.node];
  const memory source = values_[node.inputs.front()];
  const memory::desc same = source.get_desc();
  const auto removed = []() -> memory {
    throw Error("the engine needs a graph that is simplified for inference");
  };

  values_[step.result] = std::visit(
      Overloaded{
          [&](const op::Conv& conv) { return convolve(conv, step, source, shape, weights); },
          [&](const op::Linear& linear) {
            return convolve({linear.name, linear.channels, {}, true}, step, source, shape, weights);
          },
          [&](const op::MaxPool& max) {
            return pool(dnnl::algorithm::pooling_max, max.window, source, shape);
          },
          [&](const op::GlobalAverage&) {
            const memory::dims size = same.get_dims();
            return pool(dnnl::algorithm::pooling_avg_exclude_padding, {.kernel = {size[2], size[3], size[4]}},
                        convert(source, Type::f32), shape);
          },
          [&](const op::Concat&) { return concatenate(node.inputs, shape); },
          [&](const op::Relu&) {
            return append(
                dnnl::eltwise_forward::primitive_desc(engine_, inference, dnnl::algorithm::eltwise_relu, same,
                                                      same, 0.F, 0.F, attributes()),
                {{DNNL_ARG_SRC, source}, {DNNL_ARG_DST, reserve(same)}});
          },
          [&](const op::Add&) {
            return append(dnnl::binary::primitive_desc(engine_, dnnl::algorithm::binary_add, same, same, same,
                                                       attributes()),
                          {{DNNL_ARG_SRC_0, source},
                           {DNNL_ARG_SRC_1, values_[node.inputs[1]]},
                           {DNNL_ARG_DST, reserve(same)}});
          },
          [&](const op::Input&) { return removed(); },
          [&](const op::BatchNorm&) { return removed(); },
          [&](const op::Dropout&) { return removed(); },
          [&](const op::ShuffleTime&) { return removed(); },
      },
      node.op);
}

memory Plan::convolve(const op::Conv& conv, const FusedStep& step, const memory& source, const Shape& shape,
                      PackedWeights& weights) {
  const Type type = type_of(source);
  const memory destination = step.residual ? values_[*step.residual] : reserve(channels_last(shape, type));
  dnnl::post_ops then;
  if (step.residual) then.append_sum();
  if (step.relu) then.append_eltwise(dnnl::algorithm::eltwise_relu, 0, 0);

  const auto& [kernel, stride, padding] = conv.window;
  const memory::desc any_kernel(
      {conv.channels, source.get_desc().get_dims()[1], kernel[0], kernel[1], kernel[2]}, type, Layout::any);
  const memory::desc bias =
      conv.has_bias ? memory::desc({conv.channels}, Type::f32, Layout::a) : memory::desc();
  const dnnl::convolution_forward::primitive_desc description(
      engine_, inference, dnnl::algorithm::convolution_direct, source.get_desc(), any_kernel, bias,
      destination.get_desc(), dims(stride), dims(padding), dims(padding), attributes(then));

  Arguments arguments{
      {DNNL_ARG_SRC, source},
      {DNNL_ARG_WEIGHTS, weights.get(conv.name + ".weight", description.weights_desc(), stream_)},
      {DNNL_ARG_DST, destination}};
  if (conv.has_bias) arguments[DNNL_ARG_BIAS] = weights.get(conv.name + ".bias", bias, stream_);
  return append(description, std::move(arguments));
}

memory Plan::pool(dnnl::algorithm kind, const Window& window, const memory& source, const Shape& shape) {
  const memory destination = reserve(channels_last(shape, type_of(source)));
  const memory::dims no_dilation{0, 0, 0};
  return append(dnnl::pooling_forward::primitive_desc(engine_, inference, kind, source.get_desc(),
                                                      destination.get_desc(), dims(window.stride),
                                                      dims(window.kernel), no_dilation, dims(window.padding),
                                                      dims(window.padding), attributes()),
                {{DNNL_ARG_SRC, source}, {DNNL_ARG_DST, destination}});
}

memory Plan::concatenate(const std::vector<Value>& parts, const Shape& shape) {
  const memory destination = reserve(channels_last(shape, type_of(values_[parts.front()])));
  Arguments arguments{{DNNL_ARG_DST, destination}};
  std::vector<memory::desc> sources;
  for (const Value part : parts) {
    arguments[DNNL_ARG_MULTIPLE_SRC + static_cast<int>(sources.size())] = values_[part];
    sources.push_back(values_[part].get_desc());
  }
  return append(dnnl::concat::primitive_desc(engine_, destination.get_desc(), 1, sources, attributes()),
                std::move(arguments));
}

memory Plan::convert(const memory& source, Type type) {
  if (type_of(source) == type) return source;
  const memory destination = reserve(channels_last(source.get_desc().get_dims(), type));
  return append(dnnl::reorder::primitive_desc(source, destination, attributes()),
                {{DNNL_ARG_SRC, source}, {DNNL_ARG_DST, destination}});
}

memory Plan::reserve(const memory::desc& description) {
  const auto now = static_cast<int>(steps_.size());
  buffers_.push_back({.bytes = description.get_size(), .first = now, .last = now});
  return reserved_.emplace_back(memory(description, engine_, DNNL_MEMORY_NONE));
}

memory Plan::append(const dnnl::primitive_desc_base& description, Arguments arguments) {
  if (description.scratchpad_desc().get_size() > 0) {
    arguments[DNNL_ARG_SCRATCHPAD] = reserve(description.scratchpad_desc());
  }
  for (const auto& [role, argument] : arguments) keep_until(argument, steps_.size());
  steps_.push_back({dnnl::primitive(description.get()), std::move(arguments)});
  return steps_.back().arguments.at(DNNL_ARG_DST);
}

void Plan::keep_until(const memory& value, size_t step) {
  const auto found = std::ranges::find(reserved_, value);
  if (found != reserved_.end()) buffers_[found - reserved_.begin()].last = static_cast<int>(step);
}

}  // namespace evact
