// For Bayes by Backprop (Blundell et al., 2015): each weight is normal, with mean mu and deviation
// softplus(rho). The logits are those of the means; the loss and the score draw from it.

#include "../layers.h"
#include "evact/models/heads.h"

namespace evact {
namespace {

Value describe(const HeadSite& site) {
  // A frozen backbone cannot adapt to large random weights, and few videos cannot unlearn them.
  const Init mean{Init::uniform, site.options.is_frozen() ? 0.01 : 0.2};
  for (const auto& [name, shape] :
       {std::pair(".weight", Shape{site.classes, site.graph.channels(site.feature)}),
        std::pair(".bias", Shape{site.classes})}) {
    site.graph.declare({bayesian_name + name + "_mu", shape, mean});
    site.graph.declare({bayesian_name + name + "_rho", shape, {Init::uniform, 0.5, -4.5}});
  }
  return site.graph.add(op::Linear{.name = bayesian_name, .channels = site.classes, .suffix = "_mu"},
                        {site.feature});
}

const Head::Registration bayesian("bayesian", {describe});

}  // namespace
}  // namespace evact
