#pragma once

#include "convolution.h"

// Winograd's F(4, 3) gives four outputs of a kernel of three from six products in place of twelve. It serves
// 3x1x1 kernels, and 1x3x3 ones along both axes. Narrower types than fp32 cannot bear its rounding.

namespace evact {

/// At some size of input.
bool may_suit_winograd(const FusedLayer& layer);
/// Whether it is faster than the direct method at this size.
bool suits_winograd(const FusedLayer& layer);
void append_winograd(const FusedLayer& layer, PackedWeights& weights, Plan& plan);

}  // namespace evact
