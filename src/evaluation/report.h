#pragma once

#include <nlohmann/json_fwd.hpp>

#include "evact/openset/scores.h"

namespace evact {

/// One self-contained page, without scripts. `scores` holds known and unknown rows.
std::string render_report(const std::vector<Score>& scores, const std::vector<std::string>& classes,
                          const nlohmann::ordered_json& metrics);

}  // namespace evact
