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

  void use_threads(int threads) { compute_.threads = threads; }
  /// Takes an input for each of the graph's, in order. Gives each output by its name, as T,H,W,C.
  Weights run(const std::vector<Input>& inputs);

 private:
  Graph graph_;
  PackedWeights weights_;
  Compute compute_;
  dnnl::engine cpu_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{cpu_};
  /// oneDNN divides the work among the threads when it plans.
  std::map<std::pair<std::vector<Shape>, int>, Plan> plans_;
};

}  // namespace evact
