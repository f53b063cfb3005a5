#pragma once

#include "evact/models/network.h"

namespace evact {

/// The `vit` backbone: it encodes each frame and each difference between two, and pools the patches that
/// move. The pooling has no parameters, so a clip's feature is computed once. See docs/method.md.
Encoder describe_motion_encoder(const NetworkOptions& options);

}  // namespace evact
