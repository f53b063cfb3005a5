#pragma once

#include <functional>

#include "evact/models/network.h"

namespace evact {

/// The `vit` backbone: it encodes each frame and each difference between two, and pools the patches that
/// move. The pooling has no parameters, so a clip's feature is computed once. See docs/method.md.
Encoder describe_motion_encoder(const NetworkOptions& options);

struct ResNetOutput {
  Value feature;
  Value third_stage;
  Value last_stage;
};

/// The same idea for a fine-tuned ResNet, which `add_resnet` runs on a clip with the same weights each time.
Encoder describe_change_encoder(const std::function<ResNetOutput(Graph&, Value clip)>& add_resnet);

}  // namespace evact
