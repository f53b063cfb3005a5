#pragma once

#include "evact/graph/graph.h"

namespace evact {

/// One that the graph does not name is empty.
struct NetworkOutput {
  Tensor logits;    // N,K
  Tensor features;  // N,D
};

inline std::vector<std::string> runner_outputs(const Graph& graph) {
  if (!graph.outputs.contains(output::logits)) return {output::feature};
  return {output::logits, output::feature};
}

/// A network in evaluation mode. One thread uses it at a time.
class Runner {
 public:
  virtual ~Runner() = default;
  /// `clips` is N,T,H,W,C and normalised.
  virtual NetworkOutput run(const Tensor& clips) = 0;
};

}  // namespace evact
