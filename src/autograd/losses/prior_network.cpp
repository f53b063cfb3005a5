// Prior Networks (Malinin and Gales, 2018): towards a sharp Dirichlet for known videos, and the flat one for
// negatives.

#include "../dirichlet.h"

namespace evact {
namespace {

constexpr double target_evidence = 100;

void add_terms(LossStep& step) {
  const at::Tensor alpha = dirichlet_parameters(step.logits(), step.objective.dirichlet);
  const at::Tensor target = 1 + target_evidence * step.truth() * (step.labels != negative_label).unsqueeze(1);
  step.terms["divergence"] = dirichlet_divergence(target, alpha).mean();
}

const Formula::Registration prior_network("prior_network", {add_terms});

}  // namespace
}  // namespace evact
