#pragma once

#include "pack.h"

namespace evact::kernel {

/// Moves a window's frames, and one stride's worth of its rows and columns, into the channels, in the order
/// frame, row, column, channel. Padding and the rest of the last pack are zero. One work item for each pack
/// of y.
template <class T>
struct Unfold {
  Triple size;   // of x
  int channels;  // of x
  Sliding window;
  Grid output;
  const T* x;
  Pack<T>* y;

  EVACT_HOST_DEVICE void operator()(uint32_t index) const {
    const Place place = output.place(index);
    const Triple corner = window.corner(place.at);
    // Columns and channels are neighbours in x as in y, so they count as one axis.
    const int run = window.stride.w * channels;
    const int row_length = size.w * channels;
    int along = place.pack * pack_width % run;
    int row = place.pack * pack_width / run % window.stride.h;
    int frame = place.pack * pack_width / run / window.stride.h;
    Pack<T> result{};
    for (int lane = 0; lane < pack_width; ++lane) {
      const int t = corner.t + frame;
      const int h = corner.h + row;
      const int column = corner.w * channels + along;
      if (frame < window.kernel.t && t >= 0 && t < size.t && h >= 0 && h < size.h && column >= 0 &&
          column < row_length) {
        result[lane] = x[((place.sample * size.t + t) * size.h + h) * row_length + column];
      }
      if (++along < run) continue;
      along = 0;
      if (++row < window.stride.h) continue;
      row = 0;
      ++frame;
    }
    y[index] = result;
  }
};

}  // namespace evact::kernel
