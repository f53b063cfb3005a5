#pragma once

#include "evact/models/recipe.h"
#include "interpreter.h"

namespace evact {

/// The L2 norm of all gradients together, as a double on their device.
at::Tensor total_norm(const TorchTensors& gradients);

/// SGD or AdamW on LibTorch's fused kernels, with all state in named tensors that a checkpoint can hold.
class Optimiser {
 public:
  Optimiser(const Graph& graph, TorchTensors parameters, const OptimiserOptions& options);

  /// Clips the gradients, which have the names of their parameters, and applies them. `step` counts from 0.
  void update(const TorchTensors& gradients, double gradient_norm, int64_t step, double rate_factor);

  /// What inference should use for a parameter: its moving average, or itself if none is kept.
  const at::Tensor& averaged(const std::string& name) const;
  const TorchTensors& state() const { return state_; }

 private:
  /// Parameters of one rate and one decay, which go to the kernel together.
  struct Group {
    std::vector<at::Tensor> parameters;
    std::vector<at::Tensor> gradients;
    std::vector<at::Tensor> momenta;
    std::vector<at::Tensor> variances;
  };

  double rate_of(const std::string& name) const;
  /// Gradients are divided by `excess` if it is above 1.
  void update_group(const Group& group, int64_t step, double rate, double decay, double excess) const;
  void update_averages(int64_t step) const;

  TorchTensors parameters_;
  OptimiserOptions options_;
  TorchTensors state_;
  std::vector<at::Tensor> unit_rows_;
  std::string fast_layer_;
};

}  // namespace evact
