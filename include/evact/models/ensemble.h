#pragma once

#include "evact/models/network.h"

namespace evact {

/// A network's fine-tuned members, each with its own weights, side by side on one clip.
Encoder describe_members(const NetworkOptions& options);

/// The first member has the ensemble's seed, so it is the network that would be trained alone.
int64_t member_seed(int64_t seed, int member);

/// The weights of an ensemble from those of its members, which have linear heads. On a frozen backbone they
/// are heads alone.
Weights join_members(const std::vector<Weights>& members, bool is_frozen);

}  // namespace evact
