#include "dirichlet.h"

#include <cmath>

#include <ATen/ops/full_like.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/where.h>

namespace evact {

at::Tensor dirichlet_parameters(const at::Tensor& logits, const Dirichlet& dirichlet) {
  const auto [evidence, prior] = dirichlet;
  if (evidence == Evidence::exp) return logits.clamp(-evidence_clamp, evidence_clamp).exp() + prior;
  return (evidence == Evidence::relu ? logits.relu() : at::softplus(logits)) + prior;
}

at::Tensor dirichlet_variance(const at::Tensor& alpha) {
  const at::Tensor p = dirichlet_mean(alpha);
  return p * (1 - p) / (alpha.sum(1, true) + 1);
}

at::Tensor dirichlet_divergence(const at::Tensor& from, const at::Tensor& to) {
  const auto log_normaliser = [](const at::Tensor& alpha) {
    return alpha.sum(1).lgamma() - alpha.lgamma().sum(1);
  };
  return log_normaliser(from) - log_normaliser(to) +
         ((from - to) * (from.digamma() - from.sum(1, true).digamma())).sum(1);
}

at::Tensor log_loss(const at::Tensor& alpha, const at::Tensor& classes) {
  return alpha.sum(1).log() - of_class(alpha, classes).log();
}

at::Tensor kl_loss(const at::Tensor& alpha, const at::Tensor& classes, double prior_weight) {
  return dirichlet_divergence(alpha.scatter(1, classes.unsqueeze(1), prior_weight),
                              at::full_like(alpha, prior_weight));
}

at::Tensor euc_loss(const at::Tensor& alpha, const at::Tensor& classes, double annealing, Euc kind) {
  constexpr double epsilon = 1e-10;
  const at::Tensor strength = alpha.sum(1);
  const auto [top, predicted] = dirichlet_mean(alpha).max(1);
  const at::Tensor uncertainty = alpha.size(1) / strength;
  const at::Tensor certainty = (alpha - 1).sum(1) / strength;
  const auto penalty = [&](const at::Tensor& weight, const at::Tensor& wanted) {
    return kind == Euc::paper ? -weight * (wanted + epsilon).log() : -(weight * wanted + epsilon).log();
  };
  return at::where(predicted == classes, annealing * penalty(top, certainty),
                   (1 - annealing) * penalty(1 - top, uncertainty));
}

at::Tensor certainty_loss(const at::Tensor& logits) {
  return at::softplus(logits.logsumexp(1) - std::log(logits.size(1)));
}

void add_evidential_terms(LossStep& step, const std::function<at::Tensor(const at::Tensor& alpha)>& loss) {
  const Objective& objective = step.objective;
  const at::Tensor alpha = dirichlet_parameters(step.logits(), objective.dirichlet);
  step.terms["evidential"] = step.mean(loss(alpha), certainty_loss(step.logits()));
  if (objective.kl)
    step.terms["kl"] =
        step.annealing * step.mean(kl_loss(alpha, step.classes(), objective.dirichlet.prior_weight));
  if (objective.euc != Euc::none)
    step.terms["euc"] = step.mean(euc_loss(alpha, step.classes(), step.annealing, objective.euc));
}

}  // namespace evact
