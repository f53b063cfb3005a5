// Loss attenuation (Kendall and Gal, 2017): the cross-entropy of the mean softmax of noisy logits.

#include <cmath>

#include "../losses.h"

namespace evact {
namespace {

constexpr int draws = 20;

int64_t noise(int64_t videos, int64_t classes, int64_t /*channels*/) { return draws * videos * classes; }

void add_terms(LossStep& step) {
  const at::Tensor logits = step.logits();
  const at::Tensor deviations = (step.output(output::details) / 2).exp();
  const at::Tensor drawn = logits + deviations * step.noise.view({-1, logits.size(0), logits.size(1)});
  step.terms["attenuated"] = step.cross_entropy(drawn.log_softmax(2).logsumexp(0) - std::log(drawn.size(0)));
}

const Formula::Registration attenuation("attenuation", {add_terms, noise});

}  // namespace
}  // namespace evact
