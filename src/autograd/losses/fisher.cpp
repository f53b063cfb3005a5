// I-EDL (Deng et al., 2023): the squared error, weighted by the Fisher information.

#include "../dirichlet.h"

namespace evact {
namespace {

void add_terms(LossStep& step) {
  add_evidential_terms(step, [&](const at::Tensor& alpha) {
    const at::Tensor information = alpha.polygamma(1);
    const at::Tensor errors = (step.truth() - dirichlet_mean(alpha)).square() + dirichlet_variance(alpha);
    const at::Tensor log_determinant =
        information.log().sum(1) + (1 - (alpha.sum(1, true).polygamma(1) / information).sum(1)).log();
    return (errors * information).sum(1) - step.objective.fisher_weight * log_determinant;
  });
}

const Formula::Registration fisher("fisher", {add_terms});

}  // namespace
}  // namespace evact
