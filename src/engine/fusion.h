#pragma once

#include <optional>

#include "evact/graph/graph.h"

namespace evact {

/// One primitive: a node, and the nodes after it that it computes on the way.
struct FusedStep {
  Value node = 0;
  /// Added to the node's result. The sum is written over it.
  std::optional<Value> residual;
  /// The Relu or Function that comes last.
  std::optional<Value> activation;
  /// The last node of the chain, whose value the step yields.
  Value result = 0;
};

/// The graph's nodes in running order, with sums and activations merged into the layers before them.
std::vector<FusedStep> fuse(const Graph& graph);

}  // namespace evact
