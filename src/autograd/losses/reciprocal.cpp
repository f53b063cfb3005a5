// Reciprocal point learning (Chen et al., 2020): cross-entropy, and a term that bounds the known classes.

#include "../losses.h"

namespace evact {
namespace {

constexpr double margin_weight = 0.1;

void as_published(LossStep& step) {
  step.terms["cross_entropy"] = step.cross_entropy(step.logits().log_softmax(1));
  const at::Tensor distances = of_class(step.logits(), step.classes());
  step.terms["margin"] = margin_weight * step.mean((distances - step.parameter(radius_name)).square());
}

/// In DEAR's baseline the second term holds the feature near the radius, and ignores the points.
void as_in_dear(LossStep& step) {
  step.terms["cross_entropy"] = step.cross_entropy(step.logits().log_softmax(1));
  step.terms["margin"] =
      margin_weight / 2 * (step.output(output::embedding) - step.parameter(radius_name)).square().mean();
}

const Formula::Registration published("reciprocal", {as_published});
const Formula::Registration reference("reciprocal_reference", {as_in_dear});

}  // namespace
}  // namespace evact
