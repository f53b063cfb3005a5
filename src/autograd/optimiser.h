#pragma once

#include "evact/models/recipe.h"
#include "interpreter.h"

namespace evact {

/// SGD or AdamW on LibTorch's fused kernels, with all state in named tensors that a checkpoint can hold.
class Optimiser {
 public:
  Optimiser(const Graph& graph, TorchTensors parameters, const OptimiserOptions& options);

  double gradient_norm() const;
  /// Clips, updates and frees the gradients. `step` counts from 0.
  void update(int64_t step, double rate_factor, double gradient_norm);

  /// What inference should use for a parameter: its moving average, or itself if none is kept.
  const at::Tensor& averaged(const std::string& name) const;
  const TorchTensors& state() const { return state_; }

 private:
  void update_parameter(const std::string& name, int64_t step, double rate,
                        const at::Tensor& gradient_divisor);

  TorchTensors parameters_;
  OptimiserOptions options_;
  TorchTensors state_;
};

}  // namespace evact
