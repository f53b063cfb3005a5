#pragma once

#include "evact/recognition/model.h"

namespace evact {

/// The weights of a distance head, scaled so that its linear part puts the right class about 1 above the
/// others. Every class must have an example.
Weights fit_distance_head(const std::vector<const Example*>& examples, int classes, const Config& config,
                          int threads);

/// Makes each logit `factor` times itself, plus `offset`.
void rescale_head(const Weights& head, double factor, double offset);

}  // namespace evact
