#pragma once

#include <nlohmann/json.hpp>

#include "evact/openset/intervals.h"

namespace evact {

/// The report's charts, each drawn into a box of 100 by 100.
nlohmann::json draw_charts(const Rows& known, const Rows& unknown, const nlohmann::ordered_json& metrics);

}  // namespace evact
