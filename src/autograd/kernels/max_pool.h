#pragma once

#include <cmath>

#include "pack.h"

// Max pooling that notes each winner in one byte, its place within the window, where LibTorch takes eight.

namespace evact::kernel {

constexpr int largest_pool_window = 256;

struct Pooling {
  Grid input;
  Grid output;
  Sliding window;

  /// Numbers the places of the window that starts at `corner`.
  EVACT_HOST_DEVICE int slot(const Triple& corner, const Triple& at) const {
    return ((at.t - corner.t) * window.kernel.h + at.h - corner.h) * window.kernel.w + at.w - corner.w;
  }
};

/// Visits the places from `first` up to, and not including, `end` that lie inside `size`.
template <class Visit>
EVACT_HOST_DEVICE void visit_box(const Triple& first, const Triple& end, const Triple& size, Visit visit) {
  for (int t = std::max(first.t, 0); t < std::min(end.t, size.t); ++t) {
    for (int h = std::max(first.h, 0); h < std::min(end.h, size.h); ++h) {
      for (int w = std::max(first.w, 0); w < std::min(end.w, size.w); ++w) visit(Triple{t, h, w});
    }
  }
}

/// One work item for each pack of y.
template <class T>
struct MaxPool {
  Pooling pooling;
  const Pack<T>* x;
  Pack<T>* y;
  Pack<uint8_t>* winners;

  EVACT_HOST_DEVICE void operator()(uint32_t index) const {
    const Place place = pooling.output.place(index);
    const Triple corner = pooling.window.corner(place.at);
    const Triple& kernel = pooling.window.kernel;
    Pack<T> best{};
    Pack<uint8_t> slots{};
    bool first = true;
    visit_box(corner, {corner.t + kernel.t, corner.h + kernel.h, corner.w + kernel.w}, pooling.input.size,
              [&](const Triple& at) {
                const Pack<T> values = x[pooling.input.index({place.sample, at, place.pack})];
                for (int lane = 0; lane < pack_width; ++lane) {
                  const auto value = static_cast<float>(values[lane]);
                  if (first || value > static_cast<float>(best[lane]) || std::isnan(value)) {
                    best[lane] = values[lane];
                    slots[lane] = pooling.slot(corner, at);
                  }
                }
                first = false;
              });
    y[index] = best;
    winners[index] = slots;
  }
};

/// One work item for each pack of x. It gathers from the windows that it won, so no sum is atomic.
template <class T>
struct MaxPoolGradient {
  Pooling pooling;
  const Pack<T>* y_gradient;
  const Pack<uint8_t>* winners;
  Pack<T>* x_gradient;

  EVACT_HOST_DEVICE void operator()(uint32_t index) const {
    const Place place = pooling.input.place(index);
    const Sliding& window = pooling.window;
    // How many windows start at or before the place that lies `back` before this one.
    const auto started = [&](const Triple& back) {
      const auto count = [](int padded, int stride) { return padded < 0 ? 0 : padded / stride + 1; };
      return Triple{count(place.at.t + window.padding.t - back.t, window.stride.t),
                    count(place.at.h + window.padding.h - back.h, window.stride.h),
                    count(place.at.w + window.padding.w - back.w, window.stride.w)};
    };
    Pack<float> sums{};
    visit_box(started(window.kernel), started({}), pooling.output.size, [&](const Triple& at) {
      const int output = pooling.output.index({place.sample, at, place.pack});
      const Pack<T> gradients = y_gradient[output];
      const Pack<uint8_t> slots = winners[output];
      const int own = pooling.slot(window.corner(at), place.at);
      for (int lane = 0; lane < pack_width; ++lane) {
        if (slots[lane] == own) sums[lane] += static_cast<float>(gradients[lane]);
      }
    });
    Pack<T> result;
    for (int lane = 0; lane < pack_width; ++lane) result[lane] = sums[lane];
    x_gradient[index] = result;
  }
};

}  // namespace evact::kernel
