// Reciprocal points (Chen et al., 2020): each stands for all that its class is not.

#include "../layers.h"
#include "../term.h"
#include "evact/models/heads.h"

namespace evact {
namespace {

const std::string points_name = "cls_head.fc_centers";

/// The logits are the mean squared distances from the points.
Value as_published(const HeadSite& site) {
  site.graph.declare({radius_name, {1}});
  const Term distance{
      &site.graph, Layers{site.graph}.distance(points_name, site.feature, site.classes, {Init::normal, 0.1})};
  return (distance.square() * (1 / static_cast<double>(site.graph.channels(site.feature)))).value;
}

/// DEAR's baseline takes products with the points in their place.
Value as_in_dear(const HeadSite& site) {
  site.graph.declare({radius_name, {1}});
  const Value dropped = site.graph.add(op::Dropout{site.dropout}, {site.feature});
  return Layers{site.graph}.product(points_name, dropped, site.classes, {Init::normal, 0.01});
}

const Head::Registration published("reciprocal", {as_published});
const Head::Registration reference("reciprocal_reference", {as_in_dear});

}  // namespace
}  // namespace evact
