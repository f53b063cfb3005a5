#pragma once

#include "evact/comparison/compare.h"

namespace evact {

/// Reads every result from the request's folder. Gives an object for each method under each family and
/// protocol, with the columns of results.csv.
nlohmann::ordered_json summarise_results(const CompareRequest& request);

std::string results_csv(const nlohmann::ordered_json& rows);

/// The column with a metric's paired difference from a baseline's.
inline std::string difference_column(const std::string& metric, const std::string& baseline) {
  return metric + "_minus_" + baseline;
}

}  // namespace evact
