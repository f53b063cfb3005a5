#include "winograd.h"

#include <algorithm>
#include <cmath>

#include <omp.h>

#include "evact/core/dispatch.h"
#include "task_product.h"

namespace evact {
namespace {

using dnnl::memory;

constexpr int taps = 3;
constexpr int points = 6;
constexpr int outputs = 4;
// In a task, which reads all the weights, and whose points should stay in the core's cache.
constexpr int64_t fewest_tiles = 16;
constexpr int64_t most_tiles = 48;
constexpr Extent in_time{taps, 1, 1};
constexpr Extent in_space{1, taps, taps};

// The transforms, at the points 0, 1, -1, 2, -2 and infinity. Each element is a vector of channels.

using Line = std::array<float*, points>;

constexpr std::array<std::array<float, taps>, points> kernel_transform{{{1 / 4.F, 0, 0},
                                                                        {-1 / 6.F, -1 / 6.F, -1 / 6.F},
                                                                        {-1 / 6.F, 1 / 6.F, -1 / 6.F},
                                                                        {1 / 24.F, 1 / 12.F, 1 / 6.F},
                                                                        {1 / 24.F, -1 / 12.F, 1 / 6.F},
                                                                        {0, 0, 1}}};

EVACT_FOR_EACH_CPU void transform_input(const Line d, const Line to, int64_t channels) {
#pragma omp simd
  for (int64_t c = 0; c < channels; ++c) {
    const float even = d[4][c] - 4 * d[2][c];
    const float odd = d[3][c] - 4 * d[1][c];
    const float near_even = d[4][c] - d[2][c];
    const float near_odd = d[3][c] - d[1][c];
    const float first = 4 * (d[0][c] - d[2][c]) + near_even;
    const float last = d[5][c] - d[3][c] - 4 * near_odd;
    to[0][c] = first;
    to[1][c] = even + odd;
    to[2][c] = even - odd;
    to[3][c] = near_even + 2 * near_odd;
    to[4][c] = near_even - 2 * near_odd;
    to[5][c] = last;
  }
}

/// Writes the first four of `to`, with `bias` added and nothing below `floor`.
EVACT_FOR_EACH_CPU void transform_output(const Line m, const Line to, int64_t channels, const float* bias,
                                         float floor) {
  const auto finish = [floor](float value) { return value < floor ? floor : value; };
#pragma omp simd
  for (int64_t c = 0; c < channels; ++c) {
    const float sum = m[1][c] + m[2][c] + bias[c];
    const float difference = m[1][c] - m[2][c] + bias[c];
    const float far_sum = m[3][c] + m[4][c];
    const float far_difference = m[3][c] - m[4][c];
    const float last = m[5][c];
    to[0][c] = finish(m[0][c] + sum + far_sum);
    to[1][c] = finish(difference + 2 * far_difference);
    to[2][c] = finish(sum + 4 * far_sum);
    to[3][c] = finish(difference + 8 * far_difference + last);
  }
}

Line line(auto element) { return {element(0), element(1), element(2), element(3), element(4), element(5)}; }

/// A layer's positions as images that are cut into tiles. For a kernel in time there is one image, whose rows
/// are the frames, and a tile is one column wide.
struct Tiling {
  explicit Tiling(const FusedLayer& layer) : is_spatial(layer.conv.window.kernel == in_space) {
    const Shape shape = shape_of(layer.input);
    channels_in = shape[1];
    channels_out = layer.conv.channels;
    images = is_spatial ? shape[2] : 1;
    rows = is_spatial ? shape[3] : shape[2];
    columns = is_spatial ? shape[4] : shape[3] * shape[4];
  }

  int64_t points_across() const { return is_spatial ? points : 1; }
  int64_t outputs_across() const { return is_spatial ? outputs : 1; }
  int64_t tile_points() const { return points * points_across(); }
  int64_t tiles() const { return images * groups_of(outputs, rows) * groups_of(outputs_across(), columns); }

  /// Gives the place of a tile's row and column in a value, or `outside`.
  auto places(int64_t tile, float* value, int64_t channels, float* outside) const {
    const int64_t down = groups_of(outputs, rows);
    const int64_t across = groups_of(outputs_across(), columns);
    // Tiles that share input come one after the other.
    const int64_t top = (is_spatial ? tile / across % down : tile % down) * outputs;
    const int64_t left = (is_spatial ? tile % across : tile / down) * outputs_across();
    float* image = value + tile / (down * across) * rows * columns * channels;
    return [=, this](int64_t y, int64_t x) {
      const bool is_inside = top + y >= 0 && top + y < rows && left + x >= 0 && left + x < columns;
      return is_inside ? image + ((top + y) * columns + left + x) * channels : outside;
    };
  }

  bool is_spatial;
  int64_t channels_in, channels_out, images, rows, columns;
};

/// O,C,taps to points,C,O.
Tensor transform_kernel(const Tensor& kernel, const Tiling& tiling) {
  const int64_t across = tiling.is_spatial ? taps : 1;
  const int64_t pairs = tiling.channels_in * tiling.channels_out;
  std::vector<float> factors;
  for (int64_t point = 0; point < tiling.tile_points(); ++point) {
    for (int64_t tap = 0; tap < taps * across; ++tap) {
      factors.push_back(kernel_transform[point / tiling.points_across()][tap / across] *
                        (tiling.is_spatial ? kernel_transform[point % points][tap % across] : 1));
    }
  }
  const Shape sides{taps * across, tiling.channels_in, tiling.channels_out};
  const Tensor by_tap(sides);
  memory from({sides, Type::f32, Layout::cba}, cpu_engine(), kernel.data());
  memory to({sides, Type::f32, Layout::abc}, cpu_engine(), by_tap.data());
  dnnl::reorder(from, to).execute(cpu_stream(), from, to);
  Tensor result({tiling.tile_points(), pairs});
  dnnl::sgemm('N', 'N', tiling.tile_points(), pairs, sides[0], 1, factors.data(), sides[0], by_tap.data(),
              pairs, 0, result.data(), pairs);
  return result;
}

/// The transforms of one tile. Its points lie `pitch` floats apart, and `half` has room for all of them.
struct TileTransforms {
  Tiling tiling;
  Tensor zeros;
  Tensor bias;
  float floor;

  void forward(int64_t tile, float* input, float* to, int64_t pitch, float* half) const {
    const int64_t channels = tiling.channels_in;
    const auto place = tiling.places(tile, input, channels, zeros.data());
    if (!tiling.is_spatial) {
      return transform_input(line([&](int y) { return place(y - 1, 0); }),
                             line([&](int y) { return to + y * pitch; }), channels);
    }
    for (int x = 0; x < points; ++x) {
      transform_input(line([&](int y) { return place(y - 1, x - 1); }),
                      line([&](int y) { return half + (y * points + x) * channels; }), channels);
    }
    for (int y = 0; y < points; ++y) {
      transform_input(line([&](int x) { return half + (y * points + x) * channels; }),
                      line([&](int x) { return to + (y * points + x) * pitch; }), channels);
    }
  }

  void back(int64_t tile, float* from, int64_t pitch, float* output, float* half) const {
    const int64_t channels = tiling.channels_out;
    // The second pass reads only the first four rows of `half`, so what lies outside can go to the fifth.
    const auto place = tiling.places(tile, output, channels, half + outputs * points * channels);
    if (!tiling.is_spatial) {
      return transform_output(line([&](int y) { return from + y * pitch; }),
                              line([&](int y) { return place(y, 0); }), channels, bias.data(), floor);
    }
    for (int x = 0; x < points; ++x) {
      transform_output(line([&](int y) { return from + (y * points + x) * pitch; }),
                       line([&](int y) { return half + (y * points + x) * channels; }), channels,
                       zeros.data(), -INFINITY);
    }
    for (int y = 0; y < outputs; ++y) {
      transform_output(line([&](int x) { return half + (y * points + x) * channels; }),
                       line([&](int x) { return place(y, x); }), channels, bias.data(), floor);
    }
  }
};

}  // namespace

bool may_suit_winograd(const FusedLayer& layer) {
  constexpr int64_t fewest_channels = 32;
  constexpr int64_t most_outputs = 256;  // beyond this, the larger weights take longer to read than is saved
  const auto& [kernel, stride, padding] = layer.conv.window;
  return type_of(layer.input) == Type::f32 && type_of(layer.output) == Type::f32 &&
         (kernel == in_time || kernel == in_space) && stride == Extent{1, 1, 1} &&
         padding == padded(kernel).padding && layer.conv.groups == 1 && layer.conv.has_bias && !layer.adds &&
         layer.activation.value_or(dnnl::algorithm::eltwise_relu) == dnnl::algorithm::eltwise_relu &&
         std::min(shape_of(layer.input)[1], layer.conv.channels) >= fewest_channels &&
         layer.conv.channels <= most_outputs;
}

bool suits_winograd(const FusedLayer& layer) {
  if (!may_suit_winograd(layer)) return false;

  const Tiling tiling(layer);
  const int64_t direct =
      tiling.images * tiling.rows * tiling.columns * (tiling.is_spatial ? taps * taps : taps);
  return tiling.tiles() >= most_tiles && 10 * tiling.tiles() * tiling.tile_points() <= 6 * direct;
}

void append_winograd(const FusedLayer& layer, PackedWeights& weights, Plan& plan) {
  const Tiling tiling(layer);
  const int64_t threads = omp_get_max_threads();
  const int64_t tasks = groups_of(threads * most_tiles, tiling.tiles()) * threads;
  const int64_t tiles = std::max(fewest_tiles, groups_of(tasks, tiling.tiles()));
  const int64_t planes = tiling.tile_points();
  const int64_t channels_in = tiling.channels_in;
  const int64_t channels_out = tiling.channels_out;
  const TaskProduct product({{planes, tiles, channels_in}, Type::f32, Layout::abc},
                            {{planes, channels_in, channels_out}, Type::f32, Layout::any},
                            {{planes, tiles, channels_out}, Type::f32, Layout::abc});
  const memory kernel = weights.get(layer.kernel_name() + ".winograd", product.right(), [&] {
    return transform_kernel(weights.plain(layer.kernel_name()), tiling);
  });

  const int64_t widest = std::max(channels_in, channels_out);
  const TileTransforms transforms{tiling, Tensor({widest}, 0), weights.plain(layer.bias_name()),
                                  layer.activation ? 0 : -INFINITY};
  const auto bytes = [](int64_t count) { return count * sizeof(float); };
  plan.append_tasks(
      {layer.input, layer.output}, groups_of(tiles, tiling.tiles()),
      {bytes(planes * tiles * channels_in), bytes(planes * tiles * channels_out),
       bytes(points * points * widest), product.scratch_bytes()},
      [=, input = layer.input, output = layer.output](int64_t task, std::span<std::byte* const> scratch) {
        auto* before = reinterpret_cast<float*>(scratch[0]);
        auto* after = reinterpret_cast<float*>(scratch[1]);
        auto* half = reinterpret_cast<float*>(scratch[2]);
        // The last task ends at the last tile, and skips those that the one before it has.
        const int64_t first = std::min(task * tiles, tiling.tiles() - tiles);
        for (int64_t i = 0; i < tiles; ++i)
          transforms.forward(first + i, address_of<float>(input), before + i * channels_in,
                             tiles * channels_in, half);
        product(before, address_of(kernel), after, scratch[3]);
        for (int64_t i = task * tiles - first; i < tiles; ++i)
          transforms.back(first + i, after + i * channels_out, tiles * channels_out,
                          address_of<float>(output), half);
      });
}

}  // namespace evact
