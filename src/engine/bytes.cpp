#include "bytes.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "evact/core/dispatch.h"
#include "evact/core/error.h"
#include "fusion.h"

namespace evact {
namespace {

constexpr float top_byte = 255;

/// What the readers of one channel ask of its coding.
struct Demand {
  float lowest = 0;
  float highest = 0;
  /// The size of the weights that multiply it, where the layer's average is 1.
  float weight = 0;
};
using Demands = std::vector<Demand>;

bool moves_values(const Op& op) {
  return std::holds_alternative<op::MaxPool>(op) || std::holds_alternative<op::TimeShift>(op) ||
         std::holds_alternative<op::Concat>(op);
}

EVACT_FOR_EACH_CPU void add_squares(std::span<const float> row, float* __restrict sums) {
  for (size_t i = 0; i < row.size(); ++i) sums[i] += row[i] * row[i];
}

Demands demands_of(const std::string& layer, int64_t channels, const Weights& weights) {
  const Tensor& range = weights.at(range_name(layer));
  if (range.shape() != Shape{range_rows, channels} || !all_finite(range))
    throw Error("the int8 range of {} is damaged; run 'evact quantize' again", layer);
  const Tensor& kernel = weights.at(layer + ".weight");
  std::vector<float> squares(kernel.row(0).size());
  for (int64_t filter = 0; filter < kernel.shape()[0]; ++filter)
    add_squares(kernel.row(filter), squares.data());
  const int64_t taps = std::ssize(squares) / channels;
  const float usual =
      std::max(std::reduce(squares.begin(), squares.end()) / static_cast<float>(channels), 1e-30F);
  Demands demands;
  for (int64_t c = 0; c < channels; ++c) {
    const auto first = squares.begin() + c * taps;
    demands.push_back({std::min(range.row(lowest_row)[c], 0.0F), std::max(range.row(highest_row)[c], 0.0F),
                       std::sqrt(std::reduce(first, first + taps) / usual)});
  }
  return demands;
}

/// A channel's step folds into the weights that read it. Fine steps for the channels that matter little
/// would leave their weights few levels, so the two share that loss, as in SmoothQuant.
Coding choose_coding(Demands demands) {
  constexpr float slack_power = 0.25;
  constexpr float most_slack = 4;
  const auto span = [](const Demand& demand) { return demand.highest - demand.lowest; };
  // A channel that was quiet in the clips at hand may speak in others.
  const float least_span =
      std::max(1e-12F, 0.5F * std::transform_reduce(demands.begin(), demands.end(), 0.0F, std::plus{}, span) /
                           static_cast<float>(demands.size()));
  float strongest = 1e-30F;
  for (Demand& demand : demands) {
    demand.highest = std::max(demand.highest, demand.lowest + least_span);
    strongest = std::max(strongest, span(demand) * demand.weight);
  }
  Coding coding;
  for (const Demand& demand : demands) {
    const float slack =
        std::min(std::pow(strongest / (span(demand) * demand.weight), slack_power), most_slack);
    coding.levels.push_back(top_byte / (span(demand) * slack));
    coding.zero.push_back(std::round(top_byte * -demand.lowest / span(demand)));
  }
  return coding;
}

/// Finds, from the last step to the first, which values are read as bytes and with what ranges.
class DemandFinder {
 public:
  DemandFinder(const Graph& graph, const Weights& weights, ByteLayout& layout)
      : graph_(graph), weights_(weights), layout_(layout), float_readers_(graph.use_counts()) {}

  void visit(const FusedStep& step) {
    const Node& node = graph_.nodes[step.node];
    const bool wants_bytes = demands.contains(step.result) && float_readers_[step.result] == 0;
    const std::string* name = layer_name(node);
    if (name != nullptr && weights_.contains(range_name(*name))) {
      layout_.layers.insert(step.node);
      const Value input = node.inputs.front();
      ask(input, demands_of(*name, graph_.channels(input), weights_));
      // A sum is written over its residual, so the two share a coding.
      if (!wants_bytes || !ends_in_bytes(step) ||
          (step.residual && !(rectified_[*step.residual] && rectified_[step.result])))
        return;
      layout_.only_bytes.insert(step.result);
      if (step.residual) ask(*step.residual, demands.at(step.result));
    } else if (wants_bytes && moves_values(node.op) && rectified_[step.result]) {
      layout_.only_bytes.insert(step.result);
      std::span<const Demand> rest = demands.at(step.result);
      for (const Value part : node.inputs) {
        ask(part, rest.first(graph_.channels(part)));
        rest = rest.subspan(graph_.channels(part));
      }
    }
  }

  std::map<Value, Demands> demands;

 private:
  bool ends_in_bytes(const FusedStep& step) const {
    if (!step.activation) return true;
    const auto* function = std::get_if<op::Function>(&graph_.nodes[*step.activation].op);
    return function == nullptr || function->kind == op::Function::gelu;
  }

  void ask(Value value, std::span<const Demand> more) {
    --float_readers_[value];
    Demands& all = demands[value];
    all.resize(more.size());
    std::ranges::transform(all, more, all.begin(), [](const Demand& a, const Demand& b) {
      return Demand{std::min(a.lowest, b.lowest), std::max(a.highest, b.highest),
                    std::max(a.weight, b.weight)};
    });
  }

  const Graph& graph_;
  const Weights& weights_;
  ByteLayout& layout_;
  std::vector<int> float_readers_;
  std::vector<bool> rectified_ = find_rectified(graph_);
};

/// Rounds one filter, whose taps take bytes that stand for `steps` each and are `usual` from their zeros on
/// average. Gives its scale, and adds to `bias` what makes it exact for that average input.
EVACT_FOR_EACH_CPU float round_filter(std::span<const float> exact, const float* steps, const float* zeros,
                                      const float* usual, size_t taps, float limit, float* __restrict rounded,
                                      float& bias) {
  float largest = 1e-30F;
#pragma omp simd reduction(max : largest)
  for (size_t i = 0; i < exact.size(); ++i) largest = std::max(largest, std::abs(exact[i] * steps[i]));
  const float factor = limit / largest;
  for (size_t i = 0; i < exact.size(); ++i) rounded[i] = std::rint(exact[i] * steps[i] * factor);
  // Neighbouring inputs are alike, so the errors of a channel's taps do the least harm if they cancel.
  for (size_t first = 0; first < exact.size() && taps > 1; first += taps) {
    float carried = 0;
    for (size_t i = first; i < first + taps; ++i) {
      carried += exact[i] * steps[i] * factor;
      rounded[i] = std::clamp(std::rint(carried), -limit, limit);
      carried -= rounded[i];
    }
  }
  double missing = 0;
#pragma omp simd reduction(+ : missing)
  for (size_t i = 0; i < exact.size(); ++i)
    missing += (exact[i] * steps[i] * factor - rounded[i]) * usual[i] - rounded[i] * zeros[i];
  bias += static_cast<float>(missing / factor);
  return 1 / factor;
}

/// Within 0.0003 of GELU, which is far less than a byte's step, and much cheaper than oneDNN's.
inline float coarse_gelu(float x) {
  const float near = x < -4 ? -4 : (x > 4 ? 4 : x);
  const float s = near * near;
  const float high_terms = -8.18687134e-4F + s * (4.8453269e-5F + s * (-1.62398309e-6F + s * 2.32769132e-8F));
  return x * (0.5F + near * (0.397909719F + s * (-0.0646157109F + s * (8.79374459e-3F + s * high_terms))));
}

inline uint8_t to_byte(float x) {
  x = x > 0 ? x : 0;
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is not negative, and this form vectorises
  return static_cast<uint8_t>(static_cast<int>((x < top_byte ? x : top_byte) + 0.5F));
}

}  // namespace

const std::string* layer_name(const Node& node) {
  if (const auto* conv = std::get_if<op::Conv>(&node.op)) return &conv->name;
  const auto* linear = std::get_if<op::Linear>(&node.op);
  return linear == nullptr ? nullptr : &linear->name;
}

std::vector<bool> find_rectified(const Graph& graph) {
  std::vector<bool> rectified;
  for (const Node& node : graph.nodes) {
    const bool reads_rectified =
        std::ranges::all_of(node.inputs, [&](Value read) { return rectified[read]; });
    rectified.push_back(std::holds_alternative<op::Relu>(node.op) ||
                        (moves_values(node.op) && reads_rectified));
  }
  return rectified;
}

ByteLayout lay_out_bytes(const Graph& graph, const Weights& weights) {
  const std::vector<FusedStep> steps = fuse(graph);
  ByteLayout layout;
  DemandFinder finder(graph, weights, layout);
  std::for_each(steps.rbegin(), steps.rend(), [&](const FusedStep& step) { finder.visit(step); });

  for (const FusedStep& step : steps) {
    if (!finder.demands.contains(step.result)) continue;
    const Node& node = graph.nodes[step.node];
    const bool is_made_as_bytes = layout.only_bytes.contains(step.result);
    Coding& coding = layout.codings[step.result];
    if (is_made_as_bytes && step.residual) {
      coding = layout.codings.at(*step.residual);
    } else if (is_made_as_bytes && moves_values(node.op)) {
      for (const Value part : node.inputs) coding.append(layout.codings.at(part));
    } else {
      coding = choose_coding(finder.demands.at(step.result));
    }
  }
  return layout;
}

Int8Layer round_layer(const Int8Layer& exact, const Tensor& range, float limit, const Coding& input,
                      const Coding* output) {
  const int64_t filters = exact.kernel.shape()[0];
  const size_t taps = exact.kernel.row(0).size() / input.levels.size();
  std::vector<float> steps;
  std::vector<float> zeros;
  std::vector<float> usual;
  for (size_t c = 0; c < input.levels.size(); ++c) {
    steps.insert(steps.end(), taps, 1 / input.levels[c]);
    zeros.insert(zeros.end(), taps, input.zero[c]);
    usual.insert(usual.end(), taps, range.row(average_row)[c] * input.levels[c]);
  }
  Int8Layer layer{Tensor(exact.kernel.shape()), exact.bias.clone(), Tensor({filters})};
#pragma omp parallel for
  for (int64_t filter = 0; filter < filters; ++filter) {
    float& bias = layer.bias.data()[filter];
    float& scale = layer.scales.data()[filter];
    scale = round_filter(exact.kernel.row(filter), steps.data(), zeros.data(), usual.data(), taps, limit,
                         layer.kernel.row(filter).data(), bias);
    if (output == nullptr) continue;
    scale *= output->levels[filter];
    bias = bias * output->levels[filter] + output->zero[filter];
  }
  return layer;
}

EVACT_FOR_EACH_CPU void encode_bytes(const void* from, bool is_fp32, bool applies_gelu, int64_t count,
                                     const Coding& coding, uint8_t* __restrict to) {
  const float* levels = coding.levels.data();
  const float* zero = coding.zero.data();
  const int64_t period = std::ssize(coding.levels);
  for (int64_t first = 0; first < count; first += period) {
    const int64_t length = std::min(period, count - first);
    const auto* floats = static_cast<const float*>(from) + first;
    const auto* halves = static_cast<const uint16_t*>(from) + first;
    // The compiler makes a loop for each of the four cases.
    for (int64_t c = 0; c < length; ++c) {
      const float x = is_fp32 ? floats[c] : std::bit_cast<float>(uint32_t{halves[c]} << 16);
      to[first + c] = to_byte((applies_gelu ? coarse_gelu(x) : x) * levels[c] + zero[c]);
    }
  }
}

}  // namespace evact
