#pragma once

#include <functional>

#include <ATen/core/Tensor.h>

#include "evact/core/compute.h"
#include "evact/core/random.h"
#include "evact/graph/graph.h"

namespace evact {

using TorchTensors = std::map<std::string, at::Tensor>;

/// Shares the elements, so `tensor` must outlive the result.
at::Tensor borrow(const Tensor& tensor);
Tensor to_host(const at::Tensor& tensor);

/// Copies of the graph's parameters, with kernels channels-last and the learned ones asking for gradients.
TorchTensors load_parameters(const Graph& graph, const Weights& weights);

struct ForwardMode {
  Precision precision = Precision::fp32;
  /// Set in training, and only then.
  Random* random = nullptr;
  /// Stands in for the random order of ShuffleTime.
  std::vector<int> frame_order;
  /// Sees each value before its readers do, and may replace it.
  std::function<void(Value, at::Tensor&)> observe;
};

/// Runs the graph on N,T,H,W,C clips, or N,C vectors. In training it updates the running statistics among
/// `parameters`.
TorchTensors interpret(const Graph& graph, const TorchTensors& parameters, const at::Tensor& clips,
                       const std::vector<std::string>& outputs, const ForwardMode& mode);

}  // namespace evact
