#include "evact/core/random.h"
#include "evact/models/parameters.h"

namespace evact {

void initialise_missing(const Graph& graph, uint64_t seed, Weights& weights) {
  for (const Parameter& parameter : graph.parameters) {
    if (weights.contains(parameter.name)) continue;
    const auto [kind, scale] = parameter.init;
    const Tensor tensor(parameter.shape, static_cast<float>(scale));
    Random random(seed, parameter.name);
    if (kind != Init::constant) {
      for (float& value : tensor.values()) {
        value *= static_cast<float>(kind == Init::normal ? random.normal() : random.uniform(-1, 1));
      }
    }
    weights[parameter.name] = tensor;
  }
}

}  // namespace evact
