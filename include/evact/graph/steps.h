#pragma once

#include "evact/graph/graph.h"

namespace evact {

/// A network for sliding windows, cut where a time step stops being the same in every window that holds it.
///
/// That is at the first layer that pads, strides or pools in time. What lies before the cut is computed once
/// for each frame, and what lies after it once for each window. Together they give the network's own result.
struct SteppedGraph {
  /// Time steps of a value that `step` gave earlier.
  struct Recall {
    /// In the whole network.
    Value value = Graph::input;
    /// For `step`, how many frames ago it was given. For `window`, of how many of the window's first frames
    /// it is not wanted.
    int64_t steps = 0;
  };

  /// From one frame, and then each of `step_inputs`, to one time step of every value that is recalled.
  Graph step;
  std::vector<Recall> step_inputs;
  /// From `window_inputs` to the network's outputs.
  Graph window;
  std::vector<Recall> window_inputs;

  /// Among the outputs of `step`. The frame itself is not one of them.
  static std::string name_of(Value value) { return std::to_string(value); }
};

/// `graph` is simplified for inference.
SteppedGraph cut_into_steps(const Graph& graph);

}  // namespace evact
