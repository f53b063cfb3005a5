#pragma once

#include "evact/models/network.h"

namespace evact {

/// A frozen vision transformer on each frame of `x`, with the parameter names of the transformers library's
/// DINOv2. Gives a vector for each patch. Several calls on one graph share their parameters.
Value add_vit(Graph& graph, Value x, const NetworkOptions& options);

}  // namespace evact
