#pragma once

#include "board.h"

namespace evact {

/// The annotated picture of the window, the recording and the page: a tile for each source, in RGB.
/// Its size depends only on their number.
cv::Mat draw_dashboard(Board& board);

}  // namespace evact
