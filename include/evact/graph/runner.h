#pragma once

#include "evact/graph/graph.h"

namespace evact {

/// One that the graph does not name is empty.
struct NetworkOutput {
  Tensor logits;    // N,K
  Tensor features;  // N,D
  Tensor details;

  Tensor& operator[](const std::string& name) {
    if (name == output::logits) return logits;
    return name == output::feature ? features : details;
  }
};

inline std::vector<std::string> runner_outputs(const Graph& graph) {
  std::vector<std::string> names{output::logits, output::feature, output::details};
  std::erase_if(names, [&](const std::string& name) { return !graph.outputs.contains(name); });
  return names;
}

/// A network in evaluation mode. One thread uses it at a time.
class Runner {
 public:
  virtual ~Runner() = default;
  /// `clips` is N,T,H,W,C and normalised.
  virtual NetworkOutput run(const Tensor& clips) = 0;
};

}  // namespace evact
