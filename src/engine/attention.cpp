#include "attention.h"

#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "evact/core/dispatch.h"
#include "task_product.h"

namespace evact {
namespace {

using dnnl::memory;

/// Rows of scores are padded to whole vectors of this many.
constexpr int64_t lanes = 16;

/// For x up to 0, within 2e-7 of the value. Unlike std::exp2, it is vectorised.
inline float power_of_two(float x) {
  constexpr float rounder = 0x1.8p23F;  // a sum with it has the nearest integer in its lowest bits
  x = x < -100 ? -100 : x;
  const float shifted = x + rounder;
  const float f = x - (shifted - rounder);
  const float fraction =
      1 +
      f * (0.69314720F +
           f * (0.24022648F + f * (0.05550332F + f * (0.00961844F + f * (0.00133989F + f * 0.00015353F)))));
  return fraction * std::bit_cast<float>((std::bit_cast<uint32_t>(shifted) + 127) << 23);
}

/// The softmax of `scores` times `factor`, in their place or, if it is given, in `bf16`.
EVACT_FOR_EACH_CPU void softmax_rows(float* scores, int64_t tokens, int64_t pitch, float factor,
                                     uint16_t* bf16) {
  factor *= std::numbers::log2e_v<float>;
  for (int64_t token = 0; token < tokens; ++token)
    std::fill(scores + token * pitch + tokens, scores + (token + 1) * pitch,
              std::numeric_limits<float>::lowest());
  for (int64_t token = 0; token < tokens; ++token) {
    float* row = scores + token * pitch;
    float most = row[0];
#pragma omp simd reduction(max : most)
    for (int64_t i = 0; i < pitch; ++i) most = row[i] > most ? row[i] : most;
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < pitch; ++i) {
      row[i] = power_of_two((row[i] - most) * factor);
      sum += row[i];
    }
    const float share = 1 / sum;
    if (bf16 == nullptr) {
      for (int64_t i = 0; i < pitch; ++i) row[i] *= share;
    } else {
      for (int64_t i = 0; i < pitch; ++i)
        bf16[token * pitch + i] = (std::bit_cast<uint32_t>(row[i] * share) + 0x8000) >> 16;
    }
  }
}

}  // namespace

memory append_attention(const memory& queries, const memory& keys, const memory& values, int64_t heads,
                        Plan& plan) {
  const Shape shape = shape_of(queries);
  const int64_t channels = shape[1];
  const int64_t tokens = shape[4];
  const int64_t depth = channels / heads;
  const int64_t pitch = groups_of(lanes, tokens) * lanes;
  const Type type = type_of(queries);
  const auto element_bytes = static_cast<int64_t>(memory::data_type_size(type));

  const memory::desc head({tokens, depth}, type, {channels, 1});
  const auto square = [&](Type of) { return memory::desc({tokens, tokens}, of, {pitch, 1}); };
  const TaskProduct compare(head, {{depth, tokens}, type, {1, channels}}, square(Type::f32));
  const TaskProduct mix(square(type), head, head);
  const memory result = plan.reserve(queries.get_desc());
  const size_t cells = tokens * pitch;
  plan.append_tasks(
      {queries, keys, values, result}, shape[2] * heads,
      {cells * sizeof(float), cells * sizeof(uint16_t),
       std::max(compare.scratch_bytes(), mix.scratch_bytes())},
      [=](int64_t task, std::span<std::byte* const> scratch) {
        const int64_t offset = (task / heads * tokens * channels + task % heads * depth) * element_bytes;
        std::byte* shares = scratch[type == Type::f32 ? 0 : 1];
        compare(address_of(queries) + offset, address_of(keys) + offset, scratch[0], scratch[2]);
        softmax_rows(reinterpret_cast<float*>(scratch[0]), tokens, pitch,
                     1 / std::sqrt(static_cast<float>(depth)),
                     type == Type::f32 ? nullptr : reinterpret_cast<uint16_t*>(shares));
        mix(shares, address_of(values) + offset, address_of(result) + offset, scratch[2]);
      });
  return result;
}

}  // namespace evact
