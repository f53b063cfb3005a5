// For loss attenuation (Kendall and Gal, 2017): the details are each logit's log variance.

#include "../layers.h"
#include "evact/models/heads.h"

namespace evact {
namespace {

Value describe(const HeadSite& site) {
  const Layers add{site.graph};
  const Value dropped = site.graph.add(op::Dropout{site.dropout}, {site.feature});
  site.graph.outputs[output::details] =
      add.linear(variance_name, dropped, site.classes, {Init::normal, 0.001});
  return add.linear(classifier_name, dropped, site.classes, {Init::normal, 0.01});
}

const Head::Registration variance("variance", {describe});

}  // namespace
}  // namespace evact
