#include "evact/engine/int8.h"

#include <algorithm>

#include "evact/core/dispatch.h"
#include "evact/engine/engine.h"
#include "program.h"

namespace evact {
namespace {

/// Without VNNI, pairs of products are summed in 16 bits, which weights of the full size would overflow.
float weight_limit() {
  return cpu_has(dnnl::cpu_isa::avx512_core_vnni) || cpu_has(dnnl::cpu_isa::avx2_vnni) ? 127 : 64;
}

bool suits_bytes(const Graph& graph, const Node& node, bool reads_rectified) {
  const auto* conv = std::get_if<op::Conv>(&node.op);
  if (conv == nullptr) return true;
  const Value input = node.inputs.front();
  // The differences between frames are mostly smaller than a byte's step.
  if (graph.channels(input) == Graph::input_channels && !reads_rectified)
    return input == Graph::input && is_thin(*conv, Graph::input_channels);
  return conv->groups == 1 && (reads_rectified || conv->window.padding == Extent{});
}

/// What a layer's uses, and its counterparts in an ensemble, have in common.
std::string shared_name(const std::string& layer) {
  const size_t first = layer.starts_with("member") ? layer.find('.') : 0;
  return layer.substr(first, layer.find('#') - first);
}

/// `sums` starts at zero.
EVACT_FOR_EACH_CPU void measure(std::span<const float> values, int64_t channels, float* __restrict lowest,
                                float* __restrict highest, double* __restrict sums) {
  for (const float* position = values.data(); position != values.data() + values.size();
       position += channels) {
    for (int64_t c = 0; c < channels; ++c) {
      lowest[c] = std::min(lowest[c], position[c]);
      highest[c] = std::max(highest[c], position[c]);
      sums[c] += position[c];
    }
  }
}

}  // namespace

Int8Ranges::Int8Ranges(const Graph& graph, const Weights& weights, int threads) : threads_(threads) {
  InferenceGraph network = prepare_for_engine(graph, weights, Precision::int8);
  Graph& prepared = network.graph;
  const std::vector<bool> rectified = find_rectified(prepared);
  std::map<std::string, double> places;  // of the layers' first uses
  for (const Node& node : prepared.nodes) {
    const std::string* name = layer_name(node);
    if (name == nullptr || !suits_bytes(prepared, node, rectified[node.inputs.front()])) continue;
    prepared.outputs[range_name(*name)] = node.inputs.front();
    ranges_[range_name(*name)] = Tensor({range_rows, prepared.channels(node.inputs.front())}, 0);
    depths_[range_name(*name)] = places.emplace(shared_name(*name), places.size()).first->second;
  }
  for (auto& [name, depth] : depths_) depth /= static_cast<double>(places.size());
  program_ = std::make_unique<Program>(std::move(network), Precision::fp32);
}

Int8Ranges::~Int8Ranges() = default;

void Int8Ranges::observe(const Tensor& clip) {
  ++clips_;
  for (const auto& [name, value] :
       program_->run({{{clip.shape().begin() + 1, clip.shape().end()}, clip.data()}}, threads_)) {
    if (!ranges_.contains(name)) continue;
    const Tensor& range = ranges_.at(name);
    const int64_t channels = range.shape()[1];
    std::vector<double> sums(channels);
    measure(value.values(), channels, range.row(lowest_row).data(), range.row(highest_row).data(),
            sums.data());
    const double share = static_cast<double>(channels) / static_cast<double>(value.size());
    for (size_t c = 0; float& mean : range.row(average_row))
      mean += static_cast<float>((sums[c++] * share - mean) / clips_);
  }
}

Weights Int8Ranges::weights(double float_share) const {
  Weights kept{{weight_limit_name, Tensor({1}, weight_limit())}};
  if (cpu_has_bf16()) kept[with_bf16_name] = Tensor({1}, 1);
  for (const auto& [name, range] : ranges_) {
    if (depths_.at(name) >= float_share) kept[name] = range.clone();
  }
  return kept;
}

bool can_run_in_int8(const Weights& weights) {
  const auto limit = weights.find(weight_limit_name);
  return limit != weights.end() && limit->second.size() == 1 && limit->second.data()[0] <= weight_limit();
}

}  // namespace evact
