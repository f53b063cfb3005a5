#include "lowering.h"

#include <algorithm>

#include "attention.h"
#include "convolution.h"
#include "evact/core/error.h"
#include "fusion.h"
#include "kernels.h"

namespace evact {
namespace {

using dnnl::algorithm;
using dnnl::memory;

constexpr auto inference = dnnl::prop_kind::forward_inference;

Block block_of(const memory& value) {
  const Shape size = shape_of(value);
  return {address_of<float>(value), size[2], size[3], size[4], size[1]};
}

void append_encoding(const memory& from, const memory& to, const Coding& once, bool applies_gelu,
                     Plan& plan) {
  // Repeated, so that a few channels too fill whole vectors.
  constexpr int repeats = 64;
  Coding coding = once;
  for (int i = 1; i < repeats && once.zero.size() < repeats; ++i) coding.append(once);
  const int64_t count = element_count(shape_of(from));
  const int64_t piece = repeats * std::ssize(coding.zero);
  const size_t element_bytes = memory::data_type_size(type_of(from));
  plan.append_tasks({from, to}, groups_of(piece, count), {}, [=](int64_t task, auto /*scratch*/) {
    const int64_t first = task * piece;
    encode_bytes(address_of(from) + first * element_bytes, element_bytes == sizeof(float), applies_gelu,
                 std::min(piece, count - first), coding, address_of<uint8_t>(to) + first);
  });
}

/// The values of a plan in the making, each in the types in which it has been asked for.
class Values {
 public:
  Values(const ByteLayout& bytes, Plan& plan) : bytes_(bytes), plan_(plan) {}

  memory& operator[](Value value) { return made_[value]; }

  memory as(Value value, Type type) {
    const memory& from = made_.at(value);
    if (type_of(from) == type) return from;
    memory& to = converted_[{value, type}];
    if (to) return to;
    to = plan_.reserve(channels_last(shape_of(from), type));
    if (type == Type::u8) {
      append_encoding(from, to, bytes_.codings.at(value), false, plan_);
    } else {
      plan_.append(dnnl::reorder::primitive_desc(from, to, attributes()),
                   {{DNNL_ARG_SRC, from}, {DNNL_ARG_DST, to}});
    }
    return to;
  }

 private:
  const ByteLayout& bytes_;
  Plan& plan_;
  std::map<Value, memory> made_;
  std::map<std::pair<Value, Type>, memory> converted_;
};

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
  Values& values;
  /// Of convolutions, and of the layers between them.
  Type compute_type;
  const ByteLayout& bytes;
  PackedWeights& weights;
  Plan& plan;
  const Node& node = graph.nodes[step.node];
  const dnnl::engine& engine = cpu_engine();
  bool gives_bytes = bytes.only_bytes.contains(step.result);

  memory source_as(Type type, size_t input = 0) const { return values.as(node.inputs.at(input), type); }
  memory source(size_t input = 0) const {
    return gives_bytes ? source_as(Type::u8, input) : values[node.inputs.at(input)];
  }
  memory result(Type type) const { return plan.reserve(channels_last(shape, type)); }

  /// Runs `kernel(result, sources...)` on fp32 blocks.
  memory own_step(auto kernel, const auto&... sources) const {
    const memory destination = result(Type::f32);
    plan.append({destination, sources...},
                [=, kernel = std::move(kernel)] { kernel(block_of(destination), block_of(sources)...); });
    return destination;
  }
  memory wide(size_t input = 0) const { return source_as(Type::f32, input); }

  /// `type` is that of its input, unless the layer is in int8.
  memory convolve(const op::Conv& conv, Type type, const std::string& suffix = "") const {
    const bool reads_bytes = bytes.layers.contains(step.node);
    FusedLayer layer{conv, suffix, source_as(reads_bytes ? Type::u8 : type)};
    if (reads_bytes) layer.input_coding = &bytes.codings.at(node.inputs.front());
    if (step.activation) layer.activation = activation_of(graph.nodes[*step.activation].op);
    if (gives_bytes && layer.activation == algorithm::eltwise_gelu_erf) {
      layer.activation.reset();
      layer.output = result(compute_type);
      append_convolution(layer, weights, plan);
      const memory destination = result(Type::u8);
      append_encoding(layer.output, destination, bytes.codings.at(step.result), true, plan);
      return destination;
    }
    if (gives_bytes) {
      // The bytes' lower limit is the ReLU.
      layer.activation.reset();
      layer.output_coding = &bytes.codings.at(step.result);
    }
    if (step.residual) {
      layer.output = gives_bytes ? values.as(*step.residual, Type::u8) : values[*step.residual];
      layer.adds = true;
    } else {
      layer.output = result(gives_bytes ? Type::u8 : (reads_bytes ? compute_type : type));
    }
    append_convolution(layer, weights, plan);
    return layer.output;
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

  memory operator()(const op::Input& /*input*/) const {
    return plan.add_input(channels_last(shape, Type::f32));
  }
  memory operator()(const op::Conv& conv) const { return convolve(conv, compute_type); }
  memory operator()(const op::Linear& linear) const {
    return convolve({linear.name, linear.channels, {}, linear.has_bias}, type_of(values[node.inputs.front()]),
                    linear.suffix);
  }
  memory operator()(const op::MaxPool& max) const {
    return pool(algorithm::pooling_max, max.window, source());
  }
  memory operator()(const op::AveragePool& average) const {
    return pool(algorithm::pooling_avg_exclude_padding, average.window, source());
  }
  memory operator()(const op::GlobalAverage& /*average*/) const {
    const Shape size = shape_of(source());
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
    for (int i = 0; i < std::ssize(node.inputs); ++i)
      parts.push_back((arguments[DNNL_ARG_MULTIPLE_SRC + i] = source_as(type_of(destination), i)).get_desc());
    return plan.append(dnnl::concat::primitive_desc(engine, destination.get_desc(), 1, parts, attributes()),
                       std::move(arguments));
  }

  // The sums that layer norms read stay in fp32, because a few of their channels are far larger than the
  // rest.
  memory operator()(const op::LayerNorm& norm) const {
    const memory destination = result(compute_type);
    const memory from = plan.rows(source());
    const memory to = plan.rows(destination);
    plan.append(
        dnnl::layer_normalization_forward::primitive_desc(
            engine, inference, from.get_desc(), to.get_desc(), static_cast<float>(op::LayerNorm::epsilon),
            dnnl::normalization_flags::use_scale | dnnl::normalization_flags::use_shift, attributes()),
        {{DNNL_ARG_SRC, from},
         {DNNL_ARG_SCALE, weights.vector(norm.name + ".weight")},
         {DNNL_ARG_SHIFT, weights.vector(norm.name + ".bias")},
         {DNNL_ARG_DST, to}});
    return destination;
  }

  memory operator()(const op::Attention& attention) const {
    return append_attention(source(0), source(1), source(2), attention.heads, plan);
  }

  memory operator()(const op::Tokens& tokens) const {
    const Shape grid = shape_of(source());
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

Plan make_plan(const Graph& graph, const std::vector<Shape>& input_shapes, Type float_type,
               const ByteLayout& bytes, PackedWeights& weights) {
  const std::vector<Shape> shapes = graph.shapes_from(input_shapes);
  Plan plan;
  Values values(bytes, plan);
  for (const FusedStep& step : fuse(graph)) {
    const Lowering lowering{graph, step, shapes[step.node], values, float_type, bytes, weights, plan};
    values[step.result] = std::visit(lowering, lowering.node.op);
  }
  std::map<Value, memory> outputs;
  for (const auto& [name, value] : graph.outputs) outputs[value] = values.as(value, Type::f32);
  plan.finish(std::move(outputs));
  return plan;
}

}  // namespace evact
