// R-EDL (Chen, Gao and Xu, 2024): the squared error without the variance. Without KL it is Re-EDL.

#include "../dirichlet.h"

namespace evact {
namespace {

void add_terms(LossStep& step) {
  add_evidential_terms(step, [&](const at::Tensor& alpha) {
    const at::Tensor evidence = alpha - step.objective.dirichlet.prior_weight;
    const at::Tensor rivals = evidence.sum(1, true) - evidence;
    const at::Tensor p = alpha / (alpha.sum(1, true) + (step.objective.rival_weight - 1) * rivals);
    return (step.truth() - p).square().sum(1);
  });
}

const Formula::Registration relaxed("relaxed", {add_terms});

}  // namespace
}  // namespace evact
