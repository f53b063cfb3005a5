#pragma once

#include "lowering.h"

namespace evact {

/// A graph that is simplified for inference, with a plan for each size of input that it has met.
class Program {
 public:
  /// T,H,W,C floats.
  struct Input {
    Shape shape;
    float* data;
  };

  Program(Graph graph, Weights weights, const Compute& compute);

  /// Takes an input for each of the graph's, in order. Gives each output by its name, as T,H,W,C.
  Weights run(const std::vector<Input>& inputs);

 private:
  Graph graph_;
  PackedWeights weights_;
  Compute compute_;
  dnnl::engine cpu_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{cpu_};
  std::map<std::vector<Shape>, Plan> plans_;
};

}  // namespace evact
