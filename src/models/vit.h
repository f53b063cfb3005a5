#pragma once

#include "evact/models/network.h"

namespace evact {

struct VitOutput {
  /// A vector for each patch.
  Value patches;
  /// A vector for each frame.
  Value summary;
};

/// A frozen vision transformer on each frame of `x`, with the parameter names of the transformers library's
/// DINOv2. Several calls on one graph share their parameters.
VitOutput add_vit(Graph& graph, Value x, const NetworkOptions& options);

}  // namespace evact
