#include "losses.h"

#include <cmath>

#include <ATen/TensorOperators.h>
#include <ATen/ops/one_hot.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/where.h>

namespace evact {
namespace {

at::Tensor of_label(const at::Tensor& values, const at::Tensor& labels) {
  return values.gather(1, labels.unsqueeze(1)).squeeze(1);
}

/// Differences come first: with alpha near e^10, |a|^2 + |b|^2 - 2ab would cancel to noise.
at::Tensor gaussian_kernel(const at::Tensor& rows) {
  const at::Tensor distances = (rows.unsqueeze(0) - rows.unsqueeze(1)).square().sum(2);
  return (distances / (-2.0 * static_cast<double>(rows.size(1)))).exp();
}

/// The mean of `loss(labels)`, with `for_negatives` in its place for the samples that have no class.
template <class Loss>
at::Tensor mean_loss(const at::Tensor& labels, const at::Tensor& for_negatives, Loss loss) {
  return at::where(labels == negative_label, for_negatives, loss(labels.clamp_min(0))).mean();
}

/// Negatives cost -log(uncertainty) of exp evidence, without the clamp: beyond it they could not be pulled
/// back.
at::Tensor mean_evidential_loss(const at::Tensor& logits, const at::Tensor& alpha, const at::Tensor& labels,
                                EvidentialLoss kind) {
  const at::Tensor certainty = at::softplus(logits.to(at::kDouble).logsumexp(1) - std::log(logits.size(1)));
  return mean_loss(labels, certainty,
                   [&](const at::Tensor& classes) { return evidential_loss(alpha, classes, kind); });
}

void add_debias_terms(TorchTensors& terms, const TorchTensors& outputs, const at::Tensor& labels,
                      const Objective& objective, int64_t step) {
  // The branches use exp evidence and the log loss, whatever the main head uses.
  const auto alpha = [&](int branch) {
    return dirichlet_parameters(outputs.at(output::branch_logits(branch)), Evidence::exp);
  };
  const auto feature = [&](int branch) { return outputs.at(output::branch_feature(branch)).to(at::kDouble); };
  const double weight = objective.debias_weight * objective.hsic_weight;

  for (const int branch : {1, 2, 3}) {
    if (!outputs.contains(output::branch_logits(branch))) continue;
    const std::string number = std::to_string(branch);
    terms["branch" + number] =
        objective.debias_weight * mean_evidential_loss(outputs.at(output::branch_logits(branch)),
                                                       alpha(branch), labels, EvidentialLoss::log);
    if (branch == 1) continue;
    // Branch 1 moves away from a biased branch, and that one follows it.
    const auto repel = [&](HsicEstimator kind) {
      return weight * hsic(feature(1), feature(branch).detach(), kind);
    };
    const auto follow = [&](HsicEstimator kind) {
      return -weight * hsic(feature(1).detach(), feature(branch), kind);
    };
    switch (objective.hsic_form) {
      case HsicForm::reference_joint:
        terms["hsic" + number] = -weight * hsic(alpha(1), alpha(branch), HsicEstimator::biased);
        break;
      case HsicForm::reference_alternating:
        terms["hsic" + number] =
            0.5 * (loss_phase(objective, step) == 1 ? repel(HsicEstimator::unnormalised)
                                                    : follow(HsicEstimator::unnormalised));
        break;
      case HsicForm::paper:
        // The two cancel in value but not in gradient.
        terms["hsic" + number + "_repel"] = repel(HsicEstimator::unbiased);
        terms["hsic" + number + "_follow"] = follow(HsicEstimator::unbiased);
        break;
    }
  }
}

}  // namespace

at::Tensor dirichlet_parameters(const at::Tensor& logits, Evidence evidence) {
  // Double precision, because KL subtracts huge log-gammas from each other. The tensors are tiny.
  const at::Tensor z = logits.to(at::kDouble);
  if (evidence == Evidence::exp) return z.clamp(-evidence_clamp, evidence_clamp).exp() + 1;
  return (evidence == Evidence::relu ? z.relu() : at::softplus(z)) + 1;
}

at::Tensor evidential_loss(const at::Tensor& alpha, const at::Tensor& labels, EvidentialLoss kind) {
  const at::Tensor strength = alpha.sum(1);
  if (kind == EvidentialLoss::digamma) return strength.digamma() - of_label(alpha, labels).digamma();
  at::Tensor log_loss = strength.log() - of_label(alpha, labels).log();
  if (kind == EvidentialLoss::log) return log_loss;
  const at::Tensor p = alpha / strength.unsqueeze(1);
  const at::Tensor variance = (p * (1 - p)).sum(1) / (strength + 1);
  if (kind == EvidentialLoss::cross_entropy) return log_loss + variance;
  return (at::one_hot(labels, alpha.size(1)) - p).square().sum(1) + variance;
}

at::Tensor kl_loss(const at::Tensor& alpha, const at::Tensor& labels) {
  const at::Tensor misleading = alpha.scatter(1, labels.unsqueeze(1), 1);
  const at::Tensor strength = misleading.sum(1);
  return strength.lgamma() - std::lgamma(alpha.size(1)) - misleading.lgamma().sum(1) +
         ((misleading - 1) * (misleading.digamma() - strength.digamma().unsqueeze(1))).sum(1);
}

at::Tensor euc_loss(const at::Tensor& alpha, const at::Tensor& labels, double annealing, Euc kind) {
  constexpr double epsilon = 1e-10;
  const at::Tensor strength = alpha.sum(1);
  const auto [top, predicted] = (alpha / strength.unsqueeze(1)).max(1);
  const at::Tensor uncertainty = alpha.size(1) / strength;
  const at::Tensor certainty = (alpha - 1).sum(1) / strength;
  const auto penalty = [&](const at::Tensor& weight, const at::Tensor& wanted) {
    return kind == Euc::paper ? -weight * (wanted + epsilon).log() : -(weight * wanted + epsilon).log();
  };
  return at::where(predicted == labels, annealing * penalty(top, certainty),
                   (1 - annealing) * penalty(1 - top, uncertainty));
}

at::Tensor hsic(const at::Tensor& x, const at::Tensor& y, HsicEstimator estimator) {
  const auto n = static_cast<double>(x.size(0));
  if (n < 4) return x.new_zeros({});
  at::Tensor k = gaussian_kernel(x);
  at::Tensor l = gaussian_kernel(y);
  if (estimator == HsicEstimator::biased) {
    const at::Tensor centred = k - k.mean(0, true) - k.mean(1, true) + k.mean();
    return (centred * l).sum() / ((n - 1) * (n - 1));
  }
  k = k - k.diag().diag();
  l = l - l.diag().diag();
  at::Tensor sum =
      (k * l).sum() + k.sum() * l.sum() / ((n - 1) * (n - 2)) - 2 * k.sum(0).dot(l.sum(0)) / (n - 2);
  return estimator == HsicEstimator::unbiased ? sum / (n * (n - 3)) : sum;
}

std::vector<std::string> loss_inputs(const Graph& graph) {
  std::vector<std::string> names{output::logits};
  for (const int branch : {1, 2, 3}) {
    if (!graph.outputs.contains(output::branch_logits(branch))) continue;
    names.push_back(output::branch_logits(branch));
    names.push_back(output::branch_feature(branch));
  }
  return names;
}

int64_t loss_phase(const Objective& objective, int64_t step) {
  return objective.hsic_form == HsicForm::reference_alternating ? step % 2 : 0;
}

TorchTensors loss_terms(const TorchTensors& outputs, const at::Tensor& labels, const Objective& objective,
                        double annealing, int64_t step) {
  const at::Tensor alpha = dirichlet_parameters(outputs.at(output::logits), objective.evidence);
  TorchTensors terms{
      {"evidential", mean_evidential_loss(outputs.at(output::logits), alpha, labels, objective.loss)}};
  const at::Tensor nothing = alpha.new_zeros({});
  if (objective.kl || objective.loss == EvidentialLoss::cross_entropy) {
    terms["kl"] = annealing * mean_loss(labels, nothing,
                                        [&](const at::Tensor& classes) { return kl_loss(alpha, classes); });
  }
  if (objective.euc != Euc::none) {
    terms["euc"] = mean_loss(labels, nothing, [&](const at::Tensor& classes) {
      return euc_loss(alpha, classes, annealing, objective.euc);
    });
  }
  add_debias_terms(terms, outputs, labels, objective, step);
  return terms;
}

}  // namespace evact
