// Takes from each logit the distance to that class's centre, and costs for a foreign scene and for stillness.

#include "../layers.h"
#include "evact/models/heads.h"

namespace evact {
namespace {

Value describe(const HeadSite& site) {
  Graph& graph = site.graph;
  const Layers add{graph, Parameter::statistic};
  Value logits = heads::linear->describe(site);
  const Value scene = add.distance(scene_distance_name, site.feature, 1);
  const Value scene_cost = add.relu(add.linear(scene_cost_name, scene, 1, {}));
  const Value stillness_cost = add.relu(add.linear(stillness_cost_name, site.feature, 1, {}));
  for (const Value cost :
       {add.distance(distance_name, site.feature, site.classes), scene_cost, stillness_cost})
    logits = graph.add(op::Arithmetic{op::Arithmetic::subtract}, {logits, cost});
  return logits;
}

const Head::Registration distance("distance", {.describe = describe, .follows_training = true});

}  // namespace
}  // namespace evact
