#pragma once

#include "evact/core/compute.h"
#include "plan.h"

namespace evact {

/// Weights in the layouts that primitives ask for. Plans for different clip sizes share them.
class PackedWeights {
 public:
  explicit PackedWeights(Weights weights) : weights_(std::move(weights)) {}
  const Tensor& plain(const std::string& name) const { return weights_.at(name); }
  dnnl::memory get(const std::string& name, const dnnl::memory::desc& wanted, dnnl::stream& stream);

 private:
  Weights weights_;
  std::multimap<std::string, dnnl::memory> packed_;
};

/// `graph` is simplified for inference, and each of `input_shapes` is 1,C,T,H,W.
Plan make_plan(const Graph& graph, const std::vector<Shape>& input_shapes, Precision precision,
               PackedWeights& weights, dnnl::stream& stream);

}  // namespace evact
