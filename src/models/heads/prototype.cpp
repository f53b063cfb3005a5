// For PSL (Cen et al., 2023): a projector gives a unit vector, which is compared with one for each class.

#include "../layers.h"
#include "../term.h"
#include "evact/models/heads.h"

namespace evact {
namespace {

constexpr int embedding_channels = 128;

Value describe(const HeadSite& site) {
  Graph& graph = site.graph;
  const Layers add{graph};
  const auto by_fan_in = [&](Value x) { return Init{Init::uniform, 1 / std::sqrt(graph.channels(x))}; };
  Value x =
      add.product("cls_head.projector.0", site.feature, site.options.projector, by_fan_in(site.feature));
  x = add.relu(add.norm("cls_head.projector.0", x));
  x = add.linear("cls_head.projector.1", x, embedding_channels, by_fan_in(x));
  const Term unit = Term{&graph, x}.normalised() * (1 / std::sqrt(embedding_channels));
  graph.outputs[output::embedding] = unit.value;
  const Term cosines{&graph, add.product(prototypes_name, unit.value, site.classes, {Init::normal, 1})};
  graph.parameters.back().has_unit_rows = true;
  return (cosines * (1 / prototype_temperature)).value;
}

const Head::Registration prototype("prototype", {describe});

}  // namespace
}  // namespace evact
