#pragma once

#include "evact/core/tensor.h"

namespace evact {

struct NetworkOutput {
  Tensor logits;    // N,K
  Tensor features;  // N,D
};

/// A network in evaluation mode. One thread uses it at a time.
class Runner {
 public:
  virtual ~Runner() = default;
  /// `clips` is N,T,H,W,C and normalised.
  virtual NetworkOutput run(const Tensor& clips) = 0;
};

}  // namespace evact
