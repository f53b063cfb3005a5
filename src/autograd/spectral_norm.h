#pragma once

#include "interpreter.h"

namespace evact {

/// Limits how far each of a backbone's learned convolutions can stretch its input, as DDU asks. The stretch
/// is estimated by power iteration, of the operator at the size that it runs at.
class SpectralNorm {
 public:
  /// A `bound` of 0 leaves all as it is.
  SpectralNorm(const Graph& graph, double bound);

  /// Gives each convolution its vector, unless it has one. `shapes` are those of the graph's values.
  void prepare(const std::vector<Shape>& shapes, const TorchTensors& parameters);
  /// One step of the power iteration.
  void iterate(const TorchTensors& parameters) const;
  /// With the kernels that stretch too far scaled down.
  TorchTensors bounded(TorchTensors parameters) const;

  /// For checkpoints.
  const TorchTensors& state() const { return vectors_; }
  void restore(const Weights& state, Device device);

 private:
  struct Layer {
    op::Conv conv;
    Value input;

    std::string kernel_name() const { return conv.name + ".weight"; }
    std::string vector_name() const { return "spectral/" + conv.name; }
    at::Tensor apply(const at::Tensor& x, const at::Tensor& kernel) const;
  };

  double bound_;
  std::vector<Layer> layers_;
  /// The inputs that are stretched most.
  TorchTensors vectors_;
};

}  // namespace evact
