#pragma once

#include "evact/recognition/model.h"

namespace evact {

/// The weights with which a distance head takes `weight` from every logit for each unit by which a scene lies
/// beyond the usual ones. The cost is 0 for a feature without a scene.
Weights fit_scene_cost(const std::vector<const Example*>& examples, const std::vector<FeaturePart>& parts,
                       double weight);

}  // namespace evact
