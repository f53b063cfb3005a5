#pragma once

#include "ffmpeg.h"

namespace evact {

bool is_yuv420(const AVFrame& frame);

/// Converts 8-bit planar 4:2:0, which nearly all footage is, into an RGB frame of the same size.
///
/// swscale's fast path for this repeats chroma samples and comes out about a level too dark, and its accurate
/// path takes longer than decoding. This gives the accurate result at the speed of the fast one.
void yuv420_to_rgb(const AVFrame& frame, AVFrame& rgb);

}  // namespace evact
