#pragma once

#include "evact/comparison/compare.h"

namespace evact {

/// Throws for a name that no table can show.
void check_metrics(const std::vector<std::string>& metrics);

/// A page that needs no other file.
std::string render_comparison(const nlohmann::ordered_json& rows, const CompareRequest& request);

}  // namespace evact
