#pragma once

#include "board.h"

namespace evact {

/// In Prometheus's text format.
std::string metrics_text(Board& board);

}  // namespace evact
