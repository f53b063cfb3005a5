#pragma once

#include "evact/graph/graph.h"

namespace evact {

struct InferenceGraph {
  Graph graph;
  Weights weights;
};

/// The same function as `graph` in evaluation mode, with less work: only what `outputs` need, without
/// training-only operations, batch norms, channel scales, or time steps that nothing reads.
InferenceGraph simplify_for_inference(Graph graph, Weights weights, const std::vector<std::string>& outputs);

}  // namespace evact
