#pragma once

#include <nlohmann/json_fwd.hpp>

#include "evact/data/loader.h"
#include "evact/openset/scores.h"

namespace evact {

/// One self-contained page. `scores` holds known and unknown rows, and `videos` what each of them names.
std::string render_report(const std::vector<Score>& scores, const std::vector<std::string>& classes,
                          const nlohmann::ordered_json& metrics, const std::map<std::string, Video>& videos,
                          const ClipLoader& loader);

}  // namespace evact
