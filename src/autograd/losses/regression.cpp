// Evidential regression (Amini et al., 2020): a Student's t likelihood, and a cost for evidence that errs.

#include <numbers>

#include <ATen/ops/softplus.h>

#include "../losses.h"

namespace evact {
namespace {

constexpr double evidence_cost = 0.01;

void add_terms(LossStep& step) {
  const at::Tensor logits = step.logits();
  const auto positive = [&](int column) { return at::softplus(logits.select(1, column)) + least_evidence; };
  const at::Tensor nu = positive(1);
  const at::Tensor alpha = 1 + positive(2);
  const at::Tensor omega = 2 * positive(3) * (1 + nu);
  const at::Tensor scale = step.parameter(value_scale_name);
  const at::Tensor error = (step.values - scale[0]) / scale[1] - logits.select(1, 0);
  step.terms["likelihood"] =
      (0.5 * (std::numbers::pi / nu).log() - alpha * omega.log() +
       (alpha + 0.5) * (nu * error.square() + omega).log() + alpha.lgamma() - (alpha + 0.5).lgamma())
          .mean();
  step.terms["evidence"] = evidence_cost * (error.abs() * (2 * nu + alpha)).mean();
}

const Formula::Registration regression("regression", {add_terms});

}  // namespace
}  // namespace evact
