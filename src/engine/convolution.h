#pragma once

#include <optional>

#include "bytes.h"
#include "packed_weights.h"
#include "plan.h"

namespace evact {

/// A convolution with all that is fused into it.
struct FusedLayer {
  op::Conv conv;
  /// See op::Linear.
  std::string suffix;
  dnnl::memory input;
  dnnl::memory output;
  /// Whether the result is added to what `output` holds.
  bool adds = false;
  std::optional<dnnl::algorithm> activation;
  /// Of those of the two that are bytes.
  const Coding* input_coding = nullptr;
  const Coding* output_coding = nullptr;

  std::string kernel_name() const { return conv.name + ".weight" + suffix; }
  std::string bias_name() const { return conv.name + ".bias" + suffix; }
};

/// By the fastest method for its shape.
void append_convolution(const FusedLayer& layer, PackedWeights& weights, Plan& plan);

}  // namespace evact
