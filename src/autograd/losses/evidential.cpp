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

const Loss::Registration logarithm("log", {.add_terms = add_log, .is_evidential = true});
const Loss::Registration digamma("digamma", {.add_terms = add_digamma, .is_evidential = true});
const Loss::Registration squared_error("mse", {.add_terms = add_squared_error, .is_evidential = true});
const Loss::Registration mixture("cross_entropy",
                                 {.add_terms = add_log_with_variance, .is_evidential = true});

}  // namespace
}  // namespace evact
