#pragma once

#include <nlohmann/json.hpp>

#include "evact/graph/graph.h"
#include "support/support.h"

namespace evact::test {

inline const fs::path golden_dir = source_dir / "tests" / "data" / "golden";

nlohmann::json golden(const std::string& file);

// The weights and inputs from which the golden values were computed; tests/data/README.md has the rule.
Weights filled_weights(const Graph& graph);
/// N,C,T,H,W.
Tensor filled_input(const Shape& shape);
/// The input of a golden case, as N,T,H,W,C. TSM's is filled as N,T,C,H,W.
Tensor golden_clips(const std::string& backbone, const Shape& shape);

/// Compares the first values with a JSON list, of any nesting.
void expect_near(std::span<const float> actual, const nlohmann::json& expected, double tolerance);
std::vector<double> flatten(const nlohmann::json& numbers);

}  // namespace evact::test
