#pragma once

#include "evact/openset/evidence.h"

namespace evact {

struct LabelledLogits {
  int label = 0;
  Tensor logits;  // 1,K
};

struct LogitScale {
  double factor = 1;
  double offset = 0;

  Tensor apply(const Tensor& logits) const;
};

/// The scale at which the probabilities of held-out videos are truest, and their evidence is clear of both
/// ends of its range.
LogitScale fit_logit_scale(const std::vector<LabelledLogits>& videos, const Dirichlet& dirichlet);

}  // namespace evact
