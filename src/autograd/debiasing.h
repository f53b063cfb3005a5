#pragma once

#include "losses.h"

namespace evact {

/// `unnormalised` is the unbiased estimate before its division by N(N - 3).
enum class HsicEstimator { biased, unbiased, unnormalised };

/// The dependence between the rows of `x` and of `y` under Gaussian kernels; 0 for fewer than four rows.
at::Tensor hsic(const at::Tensor& x, const at::Tensor& y, HsicEstimator estimator);

/// CED's terms, for the branches among the step's outputs.
void add_debias_terms(LossStep& step);

}  // namespace evact
