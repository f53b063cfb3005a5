// For evidential regression (Amini et al., 2020): its four logits become gamma, nu, alpha and beta.

#include "../layers.h"
#include "evact/models/heads.h"

namespace evact {
namespace {

Value describe(const HeadSite& site) {
  site.graph.declare({value_scale_name, {2}, {}, Parameter::statistic});
  return Layers{site.graph}.classifier("cls_head.fc_value", site.feature, 4, site.dropout, 0.001);
}

const Head::Registration regression("regression", {describe});

}  // namespace
}  // namespace evact
