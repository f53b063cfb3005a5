// The losses of evidential deep learning (Sensoy et al., 2018).

#include "../dirichlet.h"

namespace evact {
namespace {

void add_log(LossStep& step) {
  add_evidential_terms(step, [&](const at::Tensor& alpha) { return log_loss(alpha, step.classes()); });
}

void add_digamma(LossStep& step) {
  add_evidential_terms(step, [&](const at::Tensor& alpha) {
    return alpha.sum(1).digamma() - of_class(alpha, step.classes()).digamma();
  });
}

void add_squared_error(LossStep& step) {
  add_evidential_terms(step, [&](const at::Tensor& alpha) {
    return ((step.truth() - dirichlet_mean(alpha)).square() + dirichlet_variance(alpha)).sum(1);
  });
}

/// The reference calls this mixture "cross_entropy".
void add_log_with_variance(LossStep& step) {
  step.objective.kl = true;
  add_evidential_terms(step, [&](const at::Tensor& alpha) {
    return log_loss(alpha, step.classes()) + dirichlet_variance(alpha).sum(1);
  });
}

const Formula::Registration logarithm("log", {add_log});
const Formula::Registration digamma("digamma", {add_digamma});
const Formula::Registration squared_error("mse", {add_squared_error});
const Formula::Registration mixture("cross_entropy", {add_log_with_variance});

}  // namespace
}  // namespace evact
