#pragma once

#include "evact/models/network.h"

namespace evact {

/// Attaches the CED branches to the feature map `x`.
void add_debias_branches(Graph& graph, Value x, int classes, const DebiasBranches& options);

}  // namespace evact
