#pragma once

#include "evact/recognition/model.h"

namespace evact {

/// The weights with which a distance head takes `weight` from every logit for each unit by which a scene lies
/// beyond the usual ones. The cost is 0 for a feature without a scene.
Weights fit_scene_cost(const std::vector<const Example*>& examples, const std::vector<FeaturePart>& parts,
                       double weight);

/// The same for footage that moves far less than every class does, as a frozen picture does. The cost is 0
/// for a feature without an amount, and comes to nothing if some class is itself still.
Weights fit_stillness_cost(const std::vector<const Example*>& examples,
                           const std::vector<FeaturePart>& parts);

}  // namespace evact
