#pragma once

#include <list>
#include <mutex>

#include "evact/core/compute.h"
#include "evact/graph/passes.h"
#include "lowering.h"

namespace evact {

/// A network's runner outputs after all the passes that the engine wants.
InferenceGraph prepare_for_engine(const Graph& graph, Weights weights, Precision precision);

/// A prepared graph, with plans for the sizes of input that it has met. Threads may share one.
class Program {
 public:
  /// T,H,W,C floats.
  struct Input {
    Shape shape;
    float* data;
  };

  Program(InferenceGraph network, Precision precision);

  /// Takes an input for each of the graph's, in order. Gives each output by its name, as T,H,W,C.
  Weights run(const std::vector<Input>& inputs, int threads);

 private:
  /// What one run at a time may use.
  struct Lane {
    /// By the shapes, and by the threads, among which oneDNN divides the work when it plans.
    std::map<std::pair<std::vector<Shape>, int>, Plan> plans;
    Tensor arena;
  };

  Graph graph_;
  /// Of the layers that are not in int8.
  Type float_type_;
  ByteLayout bytes_;

  std::mutex mutex_;
  PackedWeights weights_;
  std::list<Lane> idle_;
};

}  // namespace evact
