#pragma once

#include "evact/recognition/model.h"

namespace evact {

/// The weights of any head but a distance head, trained on a frozen backbone's features as it would be on
/// top of a network. Every class must have an example.
Weights train_head(const std::vector<const Example*>& examples, int classes, const Config& config,
                   int threads);

}  // namespace evact
