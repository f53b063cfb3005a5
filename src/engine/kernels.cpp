#include "kernels.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <numeric>

namespace evact {
namespace {

/// The channels of a position. A side of 1 stretches.
const float* at(const Block& block, int64_t t, int64_t y, int64_t x) {
  const auto within = [](int64_t index, int64_t side) { return std::min(index, side - 1); };
  return block.frame(within(t, block.frames)) +
         (within(y, block.rows) * block.columns + within(x, block.columns)) * block.channels;
}

template <class Operation>
void combine_with(Block to, Block a, Block b, Operation operation) {
  const auto is_whole = [&](Block block) {
    return block.frames == to.frames && block.frame_size() == to.frame_size();
  };
  if (is_whole(a) && is_whole(b)) {
    std::transform(a.data, a.frame(a.frames), b.data, to.data, operation);
    return;
  }
  float* result = to.data;
  for (int64_t t = 0; t < to.frames; ++t) {
    for (int64_t position = 0; position < to.positions(); ++position) {
      const float* left = at(a, t, position / to.columns, position % to.columns);
      const float* right = at(b, t, position / to.columns, position % to.columns);
      if (a.channels == b.channels) {
        result = std::transform(left, left + to.channels, right, result, operation);
      } else if (b.channels == 1) {
        result = std::transform(left, left + to.channels, result,
                                [&, y = *right](float x) { return operation(x, y); });
      } else {
        result = std::transform(right, right + to.channels, result,
                                [&, x = *left](float y) { return operation(x, y); });
      }
    }
  }
}

/// The four source cells of an output cell under bicubic resizing, with PyTorch's constant of -0.75.
std::array<std::pair<int64_t, double>, 4> cubic_taps(int64_t index, int64_t length, int64_t source_length) {
  constexpr double a = -0.75;
  const double place =
      (static_cast<double>(index) + 0.5) * static_cast<double>(source_length) / static_cast<double>(length) -
      0.5;
  std::array<std::pair<int64_t, double>, 4> taps;
  auto cell = static_cast<int64_t>(std::floor(place)) - 1;
  for (auto& tap : taps) {
    const double d = std::abs(static_cast<double>(cell) - place);
    tap = {std::clamp<int64_t>(cell++, 0, source_length - 1),
           d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : a * (((d - 5) * d + 8) * d - 4)};
  }
  return taps;
}

}  // namespace

void combine(Block to, Block a, Block b, op::Arithmetic::Kind kind) {
  switch (kind) {
    case op::Arithmetic::subtract: return combine_with(to, a, b, std::minus{});
    case op::Arithmetic::multiply: return combine_with(to, a, b, std::multiplies{});
    case op::Arithmetic::divide: return combine_with(to, a, b, std::divides{});
  }
}

void average_channels(Block to, Block from) {
  for (int64_t i = 0; i < from.frames * from.positions(); ++i) {
    const float* first = from.data + i * from.channels;
    to.data[i] = std::reduce(first, first + from.channels) / static_cast<float>(from.channels);
  }
}

void average_frames(Block to, Block from) {
  const auto add_share = [count = static_cast<float>(from.positions())](float value, float sum) {
    return sum + value / count;
  };
  std::fill(to.data, to.frame(to.frames), 0);
  for (int64_t t = 0; t < from.frames; ++t) {
    for (const float* position = from.frame(t); position != from.frame(t + 1); position += from.channels)
      std::transform(position, position + from.channels, to.frame(t), to.frame(t), add_share);
  }
}

void copy_frames(Block to, Block from, int64_t first) {
  std::copy(from.frame(first), from.frame(first + to.frames), to.data);
}

void fill_coordinates(Block to, op::Coordinate::Axis axis) {
  for (int64_t i = 0; i < to.frames * to.positions(); ++i) {
    const int64_t coordinate = axis == op::Coordinate::row ? i / to.columns % to.rows : i % to.columns;
    to.data[i] = static_cast<float>(coordinate);
  }
}

void measure_distances(Block to, Block from, const Tensor& scale, const Tensor& centres) {
  for (int64_t k = 0; k < to.channels; ++k) {
    const std::span<const float> centre = centres.row(k);
    double squares = 0;
    for (int64_t c = 0; c < from.channels; ++c) {
      const double gap = from.data[c] * scale.data()[c] - centre[c];
      squares += gap * gap;
    }
    to.data[k] = static_cast<float>(std::sqrt(squares));
  }
}

void standardise(Block to, Block from, const Tensor& mean, const Tensor& scale) {
  for (int64_t c = 0; c < to.channels; ++c) to.data[c] = (from.data[c] - mean.data()[c]) * scale.data()[c];
}

void shift_in_time(void* to, const void* from, const Shape& shape, size_t element_bytes) {
  const int64_t whole = shape[1] * static_cast<int64_t>(element_bytes);
  const int64_t moved = op::TimeShift::moved(shape[1]) * static_cast<int64_t>(element_bytes);
  const int64_t frame = shape[3] * shape[4] * whole;
  const int64_t end = shape[2] * frame;
#pragma omp parallel for
  for (int64_t position = 0; position < end; position += whole) {
    const auto copy = [&](int64_t first, int64_t bytes, int64_t source) {
      char* target = static_cast<char*>(to) + position + first;
      if (source < 0 || source >= end) {
        std::memset(target, 0, bytes);
      } else {
        std::memcpy(target, static_cast<const char*>(from) + source + first, bytes);
      }
    };
    copy(0, moved, position + frame);
    copy(moved, moved, position - frame);
    copy(2 * moved, whole - 2 * moved, position);
  }
}

Tensor token_offsets(const Tensor& class_token, const Tensor& positions, int64_t rows, int64_t columns) {
  const int64_t channels = class_token.size();
  const Tensor table = positions.reshaped({positions.size() / channels, channels});
  const int64_t side = std::lround(std::sqrt(table.shape()[0] - 1));
  Tensor offsets({1 + rows * columns, channels}, 0);
  std::ranges::transform(class_token.values(), table.row(0), offsets.data(), std::plus{});
  for (int64_t cell = 0; cell < rows * columns; ++cell) {
    const std::span<float> sum = offsets.row(1 + cell);
    for (const auto& [y, vertical] : cubic_taps(cell / columns, rows, side)) {
      for (const auto& [x, horizontal] : cubic_taps(cell % columns, columns, side)) {
        const auto weight = static_cast<float>(vertical * horizontal);
        std::ranges::transform(sum, table.row(1 + y * side + x), sum.begin(),
                               [&](float old, float value) { return old + weight * value; });
      }
    }
  }
  return offsets;
}

void make_tokens(Block to, Block from, const Tensor& offsets) {
  for (int64_t t = 0; t < to.frames; ++t) {
    float* patches = std::ranges::copy(offsets.row(0), to.frame(t)).out;
    std::transform(from.frame(t), from.frame(t + 1), offsets.row(1).data(), patches, std::plus{});
  }
}

void keep_first_token(Block to, Block from) {
  for (int64_t t = 0; t < to.frames; ++t) std::copy_n(from.frame(t), from.channels, to.frame(t));
}

void drop_first_token(Block to, Block from) {
  for (int64_t t = 0; t < to.frames; ++t)
    std::copy(from.frame(t) + from.channels, from.frame(t + 1), to.frame(t));
}

}  // namespace evact
