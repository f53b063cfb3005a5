#pragma once

#include <vector>

#include "evact/core/tensor.h"

namespace evact {

/// Groups the rows, without being told into how many. Groups merge while their rows are, on average, on the
/// same side of the origin: average linkage on cosines, cut at 0. The largest group comes first, and within
/// each the most typical row.
std::vector<std::vector<int>> cluster_by_direction(const Tensor& rows);

}  // namespace evact
