// Bayes by Backprop as in DEAR: the cross-entropy of the mean logits of two draws of the weights.

#include <cmath>

#include <ATen/ops/softplus.h>

#include "../losses.h"

namespace evact {
namespace {

constexpr int draws = 2;
// The prior is an even mixture of a standard normal and one of this log deviation.
constexpr double narrow_prior = -6;

int64_t noise(int64_t /*videos*/, int64_t classes, int64_t channels) {
  return draws * classes * (channels + 1);
}

void add_terms(LossStep& step) {
  int64_t used = 0;
  at::Tensor divergence = step.noise.new_zeros({});
  const auto mean_draw = [&](const std::string& name) {
    const at::Tensor mean = step.parameter(name + "_mu");
    const at::Tensor deviation = at::softplus(step.parameter(name + "_rho")).flatten();
    const at::Tensor steps = step.noise.narrow(0, used, draws * mean.numel()).view({draws, -1});
    used += steps.numel();
    const at::Tensor drawn = mean.flatten() + deviation * steps;
    // Both densities lack the same factor of sqrt(2 pi).
    const at::Tensor exponent = drawn.square() / -2;
    const at::Tensor prior =
        exponent.logaddexp(exponent * std::exp(-2 * narrow_prior) - narrow_prior) - std::log(2);
    divergence = divergence + (steps.square() / -2 - deviation.log() - prior).sum() / draws;
    return drawn.mean(0).view_as(mean);
  };
  const at::Tensor weight = mean_draw(bayesian_name + ".weight");
  const at::Tensor logits =
      step.output(output::embedding).mm(weight.t()) + mean_draw(bayesian_name + ".bias");
  step.terms["cross_entropy"] = step.cross_entropy(logits.log_softmax(1));
  step.terms["kl"] = step.objective.bayes_weight * divergence;
}

const Formula::Registration bayes("bayes", {add_terms, noise});

}  // namespace
}  // namespace evact
