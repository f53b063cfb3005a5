#include "../losses.h"

namespace evact {
namespace {

void add_terms(LossStep& step) {
  step.terms["cross_entropy"] = step.cross_entropy(step.logits().log_softmax(1));
}

const Formula::Registration softmax("softmax", {add_terms});

}  // namespace
}  // namespace evact
