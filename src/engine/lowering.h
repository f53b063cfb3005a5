#pragma once

#include "bytes.h"
#include "packed_weights.h"
#include "plan.h"

namespace evact {

/// `graph` is simplified for inference, and each of `input_shapes` is 1,C,T,H,W. `float_type` is that of the
/// convolutions that `bytes` does not name.
Plan make_plan(const Graph& graph, const std::vector<Shape>& input_shapes, Type float_type,
               const ByteLayout& bytes, PackedWeights& weights);

}  // namespace evact
