#include <cmath>

#include "evact/core/random.h"
#include "evact/models/heads.h"
#include "evact/models/parameters.h"

namespace evact {

void initialise_missing(const Graph& graph, uint64_t seed, Weights& weights) {
  for (const Parameter& parameter : graph.parameters) {
    if (weights.contains(parameter.name)) continue;
    const auto [kind, scale, centre] = parameter.init;
    const Tensor tensor(parameter.shape, static_cast<float>(scale));
    Random random(seed, parameter.name);
    if (kind != Init::constant) {
      for (float& value : tensor.values()) {
        value *= static_cast<float>(kind == Init::normal ? random.normal() : random.uniform(-1, 1));
        value += static_cast<float>(centre);
      }
    }
    weights[parameter.name] = tensor;
  }
}

Weights value_scale(const std::vector<float>& values) {
  const auto count = static_cast<double>(values.size());
  double mean = 0;
  for (const float value : values) mean += value / count;
  double variance = 0;
  for (const float value : values) variance += std::pow(value - mean, 2) / count;
  const Tensor scale({2});
  scale.data()[0] = static_cast<float>(mean);
  scale.data()[1] = variance > 0 ? static_cast<float>(std::sqrt(variance)) : 1;
  return {{value_scale_name, scale}};
}

}  // namespace evact
