#pragma once

#include "losses.h"

namespace evact {

// These take N,K logits or Dirichlet parameters and N classes, and give one value for each video.

at::Tensor dirichlet_parameters(const at::Tensor& logits, const Dirichlet& dirichlet);
/// The mean probabilities, N,K.
inline at::Tensor dirichlet_mean(const at::Tensor& alpha) { return alpha / alpha.sum(1, true); }
/// The variance of each probability, N,K.
at::Tensor dirichlet_variance(const at::Tensor& alpha);
at::Tensor dirichlet_divergence(const at::Tensor& from, const at::Tensor& to);

at::Tensor log_loss(const at::Tensor& alpha, const at::Tensor& classes);
/// The divergence from the prior of what is left without the true class's evidence.
at::Tensor kl_loss(const at::Tensor& alpha, const at::Tensor& classes, double prior_weight = 1);
at::Tensor euc_loss(const at::Tensor& alpha, const at::Tensor& classes, double annealing, Euc kind);
/// For negatives: -log(uncertainty) of exp evidence, without the clamp, beyond which they could not be pulled
/// back.
at::Tensor certainty_loss(const at::Tensor& logits);

/// Adds `loss` of the Dirichlet parameters as the term "evidential", and KL and EUC if the objective has
/// them.
void add_evidential_terms(LossStep& step, const std::function<at::Tensor(const at::Tensor& alpha)>& loss);

}  // namespace evact
