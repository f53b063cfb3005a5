#include "support/golden.h"

#include <cmath>

#include "evact/core/random.h"

namespace evact::test {
namespace {

constexpr uint64_t seed = 1;

/// Element `index` of the sequence that starts from `hash`, in [-1, 1).
double uniform(uint64_t hash, uint64_t index) {
  return static_cast<double>(Random(hash + seed + index * 0x9E3779B97F4A7C15).bits() >> 40) / (1 << 23) - 1;
}

std::pair<double, double> offset_and_scale(const std::string& name, const Shape& shape) {
  if (name.ends_with(".running_var")) return {1, 0.2};
  if (name.ends_with(".running_mean") || name.ends_with(".bias")) return {0, 0.1};
  if (name.ends_with(".conv3.bn.weight")) return {0.25, 0.025};
  if (shape.size() == 1) return {1, 0.1};
  const double fan_in = static_cast<double>(element_count(shape)) / static_cast<double>(shape[0]);
  return {0, std::sqrt((shape.size() == 2 ? 1.5 : 6) / fan_in)};
}

}  // namespace

nlohmann::json golden(const std::string& file) { return nlohmann::json::parse(read_text(golden_dir / file)); }

Weights filled_weights(const Graph& graph) {
  Weights weights;
  for (const Parameter& parameter : graph.parameters) {
    const auto [offset, scale] = offset_and_scale(parameter.name, parameter.shape);
    const uint64_t hash = fnv1a(parameter.name);
    const Tensor& tensor = weights[parameter.name] = Tensor(parameter.shape);
    for (int64_t i = 0; i < tensor.size(); ++i)
      tensor.data()[i] = static_cast<float>(offset + scale * uniform(hash, i));
  }
  return weights;
}

Tensor filled_input(const Shape& shape) {
  Tensor input(shape);
  const uint64_t hash = fnv1a("input");
  const int64_t plane = shape[3] * shape[4];
  const int64_t sample = input.size() / shape[0];
  for (int64_t i = 0; i < input.size(); ++i) {
    input.data()[i] =
        static_cast<float>(uniform(hash, i) + uniform(hash, i / plane) + 2 * uniform(hash, i / sample));
  }
  return input;
}

Tensor golden_clips(const std::string& backbone, const Shape& shape) {
  if (backbone != "tsm") return to_channels_last(filled_input(shape));
  const Tensor frames = filled_input(shape).reshaped({shape[0] * shape[1], shape[2], 1, shape[3], shape[4]});
  return to_channels_last(frames).reshaped({shape[0], shape[1], shape[3], shape[4], shape[2]});
}

std::vector<double> flatten(const nlohmann::json& numbers) {
  if (numbers.is_number()) return {numbers.get<double>()};
  std::vector<double> values;
  for (const nlohmann::json& item : numbers) std::ranges::copy(flatten(item), std::back_inserter(values));
  return values;
}

void expect_near(std::span<const float> actual, const nlohmann::json& expected, double tolerance) {
  const std::vector<double> values = flatten(expected);
  ASSERT_FALSE(values.empty());
  ASSERT_GE(actual.size(), values.size());
  for (size_t i = 0; i < values.size(); ++i) ASSERT_NEAR(actual[i], values[i], tolerance) << "at " << i;
}

}  // namespace evact::test
