#pragma once

#include "evact/models/recipe.h"
#include "interpreter.h"

namespace evact {

// Losses take N,K logits or Dirichlet parameters and N labels, and give one value per sample.

at::Tensor dirichlet_parameters(const at::Tensor& logits, Evidence evidence);
at::Tensor evidential_loss(const at::Tensor& alpha, const at::Tensor& labels, EvidentialLoss kind);
/// The divergence from the flat Dirichlet of what is left without the true class's evidence.
at::Tensor kl_loss(const at::Tensor& alpha, const at::Tensor& labels);
at::Tensor euc_loss(const at::Tensor& alpha, const at::Tensor& labels, double annealing, Euc kind);

/// `unnormalised` is the unbiased estimate before its division by N(N - 3).
enum class HsicEstimator { biased, unbiased, unnormalised };

/// The dependence between the rows of `x` and of `y` under Gaussian kernels; 0 for fewer than four rows.
at::Tensor hsic(const at::Tensor& x, const at::Tensor& y, HsicEstimator estimator);

/// The graph's outputs that loss_terms reads.
std::vector<std::string> loss_inputs(const Graph& graph);

/// All that the terms take from the step number: 0 or 1.
int64_t loss_phase(const Objective& objective, int64_t step);

/// The weighted scalar terms whose sum is the training loss.
TorchTensors loss_terms(const TorchTensors& outputs, const at::Tensor& labels, const Objective& objective,
                        double annealing, int64_t step);

}  // namespace evact
