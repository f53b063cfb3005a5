#include "lowering.h"

#include <algorithm>
#include <cmath>

#include "evact/core/error.h"
#include "fusion.h"
#include "kernels.h"

namespace evact {
namespace {

using dnnl::algorithm;
using dnnl::memory;
using Type = memory::data_type;
using Layout = memory::format_tag;

constexpr auto inference = dnnl::prop_kind::forward_inference;

memory::dims dims(const Extent& extent) { return {extent.begin(), extent.end()}; }

Type type_of(const memory& value) { return value.get_desc().get_data_type(); }

memory::desc channels_last(const Shape& shape, Type type) { return {shape, type, Layout::ndhwc}; }

Block block_of(const memory& value) {
  const memory::dims size = value.get_desc().get_dims();
  return {floats(value).data(), size[2], size[3], size[4], size[1]};
}

/// Primitives take their scratch memory from the arena.
dnnl::primitive_attr attributes(const dnnl::post_ops& then = {}) {
  dnnl::primitive_attr result;
  result.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  result.set_post_ops(then);
  return result;
}

/// `other` keeps the conversion, so that several readers share it.
memory convert(const memory& value, Type type, memory& other, Plan& plan) {
  if (type_of(value) == type) return value;
  if (other) return other;
  other = plan.reserve(channels_last(value.get_desc().get_dims(), type));
  return plan.append(dnnl::reorder::primitive_desc(value, other, attributes()),
                     {{DNNL_ARG_SRC, value}, {DNNL_ARG_DST, other}});
}

algorithm activation_of(const Op& op) {
  const auto* function = std::get_if<op::Function>(&op);
  if (function == nullptr) return algorithm::eltwise_relu;
  if (function->kind == op::Function::gelu) return algorithm::eltwise_gelu_erf;
  return function->kind == op::Function::sqrt ? algorithm::eltwise_sqrt : algorithm::eltwise_log;
}

/// Appends one fused step to a plan, and gives the memory of its result.
struct Lowering {
  const Graph& graph;
  const FusedStep& step;
  const Shape& shape;
  const std::vector<memory>& values;
  /// Values in their other type.
  std::map<Value, memory>& converted;
  /// Of convolutions, and of the layers between them.
  Type compute_type;
  PackedWeights& weights;
  dnnl::stream& stream;
  Plan& plan;
  const Node& node = graph.nodes[step.node];
  dnnl::engine engine = stream.get_engine();

  const memory& source(size_t input = 0) const { return values[node.inputs.at(input)]; }
  memory result(Type type) const { return plan.reserve(channels_last(shape, type)); }

  memory source_as(Type type, size_t input = 0) const {
    const Value value = node.inputs.at(input);
    return convert(values[value], type, converted[value], plan);
  }

  memory vector(const std::string& name) const {
    return weights.get(name, {{weights.plain(name).size()}, Type::f32, Layout::a}, stream);
  }

  /// Runs `kernel(result, sources...)` on fp32 blocks.
  memory own_step(auto kernel, const auto&... sources) const {
    const memory destination = result(Type::f32);
    plan.append({destination, sources...},
                [=, kernel = std::move(kernel)] { kernel(block_of(destination), block_of(sources)...); });
    return destination;
  }
  memory wide(size_t input = 0) const { return source_as(Type::f32, input); }

  memory convolve(const op::Conv& conv, const memory& input, const std::string& suffix = "") const {
    const memory destination = step.residual ? values[*step.residual] : result(type_of(input));
    dnnl::post_ops then;
    if (step.residual) then.append_sum();
    if (step.activation) then.append_eltwise(activation_of(graph.nodes[*step.activation].op), 0, 0);

    const auto& [kernel, stride, padding] = conv.window;
    memory::dims sides{conv.channels / conv.groups, input.get_desc().get_dims()[1] / conv.groups, kernel[0],
                       kernel[1], kernel[2]};
    if (conv.groups > 1) sides.insert(sides.begin(), conv.groups);
    const memory::desc any_kernel(sides, type_of(input), Layout::any);
    Plan::Arguments arguments{{DNNL_ARG_SRC, input}, {DNNL_ARG_DST, destination}};
    memory::desc bias;
    if (conv.has_bias) bias = (arguments[DNNL_ARG_BIAS] = vector(conv.name + ".bias" + suffix)).get_desc();
    const dnnl::convolution_forward::primitive_desc description(
        engine, inference, algorithm::convolution_direct, input.get_desc(), any_kernel, bias,
        destination.get_desc(), dims(stride), dims(padding), dims(padding), attributes(then));
    arguments[DNNL_ARG_WEIGHTS] =
        weights.get(conv.name + ".weight" + suffix, description.weights_desc(), stream);
    return plan.append(description, std::move(arguments));
  }

  memory pool(algorithm kind, const Window& window, const memory& input) const {
    const memory destination = result(type_of(input));
    const memory::dims no_dilation{0, 0, 0};
    return plan.append(
        dnnl::pooling_forward::primitive_desc(
            engine, inference, kind, input.get_desc(), destination.get_desc(), dims(window.stride),
            dims(window.kernel), no_dilation, dims(window.padding), dims(window.padding), attributes()),
        {{DNNL_ARG_SRC, input}, {DNNL_ARG_DST, destination}});
  }

  memory elementwise(algorithm kind, double alpha = 0, double beta = 0) const {
    const memory::desc same = source().get_desc();
    return plan.append(
        dnnl::eltwise_forward::primitive_desc(engine, inference, kind, same, same, static_cast<float>(alpha),
                                              static_cast<float>(beta), attributes()),
        {{DNNL_ARG_SRC, source()}, {DNNL_ARG_DST, plan.reserve(same)}});
  }

  memory multiply(const memory& left, const memory& right, const memory& product,
                  const dnnl::post_ops& then = {}) const {
    return plan.append(dnnl::matmul::primitive_desc(engine, left.get_desc(), right.get_desc(),
                                                    product.get_desc(), attributes(then)),
                       {{DNNL_ARG_SRC, left}, {DNNL_ARG_WEIGHTS, right}, {DNNL_ARG_DST, product}});
  }

  memory operator()(const op::Input& /*input*/) const {
    return plan.add_input(channels_last(shape, Type::f32));
  }
  memory operator()(const op::Conv& conv) const { return convolve(conv, source_as(compute_type)); }
  memory operator()(const op::Linear& linear) const {
    return convolve({linear.name, linear.channels, {}, linear.has_bias}, source(), linear.suffix);
  }
  memory operator()(const op::MaxPool& max) const {
    return pool(algorithm::pooling_max, max.window, source());
  }
  memory operator()(const op::AveragePool& average) const {
    return pool(algorithm::pooling_avg_exclude_padding, average.window, source());
  }
  memory operator()(const op::GlobalAverage& /*average*/) const {
    const memory::dims size = source().get_desc().get_dims();
    return pool(algorithm::pooling_avg_exclude_padding, {.kernel = {size[2], size[3], size[4]}}, wide());
  }
  memory operator()(const op::Relu& relu) const { return elementwise(activation_of(relu)); }
  memory operator()(const op::Function& function) const { return elementwise(activation_of(function)); }
  memory operator()(const op::Shift& shift) const {
    return elementwise(algorithm::eltwise_linear, shift.factor, shift.amount);
  }

  memory operator()(const op::Standardise& vector) const {
    return own_step(
        [mean = weights.plain(vector.name + ".mean"), scale = weights.plain(vector.name + ".scale")](
            Block to, Block from) { standardise(to, from, mean, scale); },
        wide());
  }

  memory operator()(const op::TimeShift& /*shift*/) const {
    const memory from = source();
    const memory to = result(type_of(from));
    plan.append({to, from}, [from, to, sides = shape] {
      shift_in_time(to.get_data_handle(), from.get_data_handle(), sides,
                    memory::data_type_size(type_of(from)));
    });
    return to;
  }

  memory operator()(const op::Add& /*add*/) const {
    const memory::desc same = source().get_desc();
    return plan.append(
        dnnl::binary::primitive_desc(engine, algorithm::binary_add, same, source(1).get_desc(), same,
                                     attributes()),
        {{DNNL_ARG_SRC_0, source()}, {DNNL_ARG_SRC_1, source(1)}, {DNNL_ARG_DST, plan.reserve(same)}});
  }

  memory operator()(const op::Concat& /*concat*/) const {
    const memory destination = result(type_of(source()));
    Plan::Arguments arguments{{DNNL_ARG_DST, destination}};
    std::vector<memory::desc> parts;
    for (const Value part : node.inputs) {
      arguments[DNNL_ARG_MULTIPLE_SRC + static_cast<int>(parts.size())] = values[part];
      parts.push_back(values[part].get_desc());
    }
    return plan.append(dnnl::concat::primitive_desc(engine, destination.get_desc(), 1, parts, attributes()),
                       std::move(arguments));
  }

  // The sums that layer norms read stay in fp32, because a few of their channels are far larger than the
  // rest.
  memory operator()(const op::LayerNorm& norm) const {
    const memory destination = result(compute_type);
    const auto rows = [&](const memory& value) {
      return plan.view(value, {{shape[2] * shape[3] * shape[4], shape[1]}, type_of(value), Layout::ab});
    };
    const memory from = rows(source());
    const memory to = rows(destination);
    plan.append(
        dnnl::layer_normalization_forward::primitive_desc(
            engine, inference, from.get_desc(), to.get_desc(), static_cast<float>(op::LayerNorm::epsilon),
            dnnl::normalization_flags::use_scale | dnnl::normalization_flags::use_shift, attributes()),
        {{DNNL_ARG_SRC, from},
         {DNNL_ARG_SCALE, vector(norm.name + ".weight")},
         {DNNL_ARG_SHIFT, vector(norm.name + ".bias")},
         {DNNL_ARG_DST, to}});
    return destination;
  }

  memory operator()(const op::Attention& attention) const {
    const int64_t frames = shape[2];
    const int64_t tokens = shape[4];
    const int64_t depth = shape[1] / attention.heads;
    const Type type = type_of(source());
    const auto heads = [&](const memory& value) {
      return plan.view(value, {{frames, attention.heads, tokens, depth}, type, Layout::acbd});
    };
    const auto square = [&](Type of) {
      return plan.reserve({{frames, attention.heads, tokens, tokens}, of, Layout::abcd});
    };

    const memory keys = plan.view(source(1), {{frames, attention.heads, depth, tokens}, type, Layout::adbc});
    dnnl::post_ops scale;
    scale.append_eltwise(algorithm::eltwise_linear, 1 / std::sqrt(static_cast<float>(depth)), 0);
    const memory scores = multiply(heads(source(0)), keys, square(Type::f32), scale);
    const memory shares = square(type);
    plan.append(dnnl::softmax_forward::primitive_desc(engine, inference, algorithm::softmax_accurate,
                                                      scores.get_desc(), shares.get_desc(), 3, attributes()),
                {{DNNL_ARG_SRC, scores}, {DNNL_ARG_DST, shares}});
    const memory destination = result(type);
    multiply(shares, heads(source(2)), heads(destination));
    return destination;
  }

  memory operator()(const op::Tokens& tokens) const {
    const memory::dims grid = source().get_desc().get_dims();
    const Tensor offsets =
        token_offsets(weights.plain(tokens.name + ".cls_token"),
                      weights.plain(tokens.name + ".position_embeddings"), grid[3], grid[4]);
    return own_step([offsets](Block to, Block from) { make_tokens(to, from, offsets); }, wide());
  }

  memory operator()(const op::Distance& distance) const {
    return own_step([scale = weights.plain(distance.name + ".scale"),
                     centres = weights.plain(distance.name + ".centres")](
                        Block to, Block from) { measure_distances(to, from, scale, centres); },
                    wide());
  }

  memory operator()(const op::Arithmetic& arithmetic) const {
    return own_step([arithmetic](Block to, Block a, Block b) { combine(to, a, b, arithmetic.kind); }, wide(0),
                    wide(1));
  }
  memory operator()(const op::Trim& trim) const {
    return own_step([trim](Block to, Block from) { copy_frames(to, from, trim.first); }, wide());
  }
  memory operator()(const op::Coordinate& coordinate) const {
    return own_step([coordinate](Block to) { fill_coordinates(to, coordinate.axis); });
  }
  memory operator()(const op::Patches& /*patches*/) const { return own_step(drop_first_token, wide()); }
  memory operator()(const op::ClassToken& /*token*/) const { return own_step(keep_first_token, wide()); }
  memory operator()(const op::Mean& mean) const {
    return own_step(mean.over == op::Mean::channels ? average_channels : average_frames, wide());
  }

  [[noreturn]] static memory removed() {
    throw Error("the engine needs a graph that is simplified for inference");
  }
  memory operator()(const op::BatchNorm& /*norm*/) const { return removed(); }
  memory operator()(const op::ChannelScale& /*scale*/) const { return removed(); }
  memory operator()(const op::Dropout& /*dropout*/) const { return removed(); }
  memory operator()(const op::ShuffleTime& /*shuffle*/) const { return removed(); }
};

}  // namespace

memory PackedWeights::get(const std::string& name, const memory::desc& wanted, dnnl::stream& stream) {
  for (auto [entry, end] = packed_.equal_range(name); entry != end; ++entry) {
    if (entry->second.get_desc() == wanted) return entry->second;
  }
  const Tensor tensor = weights_.at(name).reshaped(wanted.get_dims());
  const Layout row_major =
      std::map<int, Layout>{{1, Layout::a}, {5, Layout::abcde}, {6, Layout::abcdef}}.at(wanted.get_ndims());
  memory plain({wanted.get_dims(), Type::f32, row_major}, stream.get_engine(), tensor.data());
  memory packed(wanted, stream.get_engine());
  dnnl::reorder(plain, packed).execute(stream, plain, packed);
  stream.wait();
  return packed_.emplace(name, packed)->second;
}

Plan make_plan(const Graph& graph, const std::vector<Shape>& input_shapes, Precision precision,
               PackedWeights& weights, dnnl::stream& stream) {
  const std::vector<Shape> shapes = graph.shapes_from(input_shapes);
  const Type type = precision == Precision::bf16 ? Type::bf16 : Type::f32;
  Plan plan(stream);
  std::vector<memory> values(graph.nodes.size());
  std::map<Value, memory> converted;
  for (const FusedStep& step : fuse(graph)) {
    const Lowering lowering{graph, step, shapes[step.node], values, converted, type, weights, stream, plan};
    values[step.result] = std::visit(lowering, lowering.node.op);
  }
  std::map<Value, memory> outputs;
  for (const auto& [name, value] : graph.outputs)
    outputs[value] = convert(values[value], Type::f32, converted[value], plan);
  plan.finish(std::move(outputs));
  return plan;
}

}  // namespace evact
