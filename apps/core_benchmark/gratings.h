#pragma once

#include "evact/autograd/trainer.h"

namespace evact {

constexpr int grating_classes = 8;

/// Clips of 32 frames of 224x224 pixels, in which noisy stripes drift. The class is one of four directions at
/// one of two speeds, so no single frame tells it. Colour, spacing and phase are random. The classes take
/// turns.
Batch drifting_gratings(int count, uint64_t seed);

}  // namespace evact
