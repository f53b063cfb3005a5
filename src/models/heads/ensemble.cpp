// The linear heads of a deep ensemble as one layer. The details are each member's logits in turn.

#include "../layers.h"
#include "evact/models/heads.h"

namespace evact {
namespace {

Value describe(const HeadSite& site) {
  const Layers add{site.graph, Parameter::statistic};
  const Value members =
      add.linear(members_name, site.feature, int64_t{site.options.members} * site.classes, {});
  site.graph.outputs[output::details] = members;
  return add.product(members_mean_name, members, site.classes, {});
}

const Head::Registration ensemble("ensemble", {.describe = describe, .follows_training = true});

}  // namespace
}  // namespace evact
