#include "evact/core/tensor.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "evact/core/error.h"
#include "evact/core/memory.h"

namespace evact {
namespace {

constexpr int64_t max_elements = int64_t{1} << 31;

std::shared_ptr<float> allocate(int64_t count) {
  return {static_cast<float*>(allocate_array(count * sizeof(float))), free_array};
}

}  // namespace

int64_t element_count(const Shape& shape) {
  int64_t count = 1;
  for (const int64_t side : shape) {
    if (side < 0 || side > max_elements || count * side > max_elements) {
      throw Error("a tensor of shape {} is outside the limit of 2^31 elements", to_string(shape));
    }
    count *= side;
  }
  return count;
}

Shape row_major_strides(const Shape& shape) {
  Shape strides(shape.size(), 1);
  if (element_count(shape) == 0) return strides;
  for (auto axis = std::ssize(shape) - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

std::string to_string(const Shape& shape) {
  std::string text;
  for (const int64_t side : shape) text += (text.empty() ? "" : ", ") + std::to_string(side);
  return "[" + text + "]";
}

Tensor::Tensor(Shape shape)
    : shape_(std::move(shape)), size_(element_count(shape_)), data_(allocate(size_)) {}

Tensor::Tensor(Shape shape, float value) : Tensor(std::move(shape)) { std::ranges::fill(values(), value); }

std::span<float> Tensor::row(int64_t index) const {
  const int64_t length = size_ / shape_.at(0);
  return values().subspan(index * length, length);
}

Tensor Tensor::clone() const {
  Tensor copy(shape_);
  std::ranges::copy(values(), copy.data());
  return copy;
}

Tensor Tensor::reshaped(Shape shape) const {
  if (element_count(shape) != size_)
    throw Error("cannot reshape {} to {}", to_string(shape_), to_string(shape));
  Tensor view = *this;
  view.shape_ = std::move(shape);
  return view;
}

Tensor to_channels_last(const Tensor& clips) {
  const Shape& shape = clips.shape();
  Tensor result({shape.at(0), shape.at(2), shape.at(3), shape.at(4), shape.at(1)});
  const int64_t channels = shape[1];
  const int64_t pixels = shape[2] * shape[3] * shape[4];
  for (int64_t sample = 0; sample < shape[0]; ++sample) {
    const auto from = clips.row(sample);
    const auto to = result.row(sample);
    for (int64_t pixel = 0; pixel < pixels; ++pixel) {
      for (int64_t c = 0; c < channels; ++c) to[pixel * channels + c] = from[c * pixels + pixel];
    }
  }
  return result;
}

Tensor stack_rows(const std::vector<Tensor>& matrices) {
  int64_t rows = 0;
  for (const Tensor& matrix : matrices) rows += matrix.shape().at(0);
  Tensor stacked({rows, matrices.at(0).shape().at(1)});
  float* next = stacked.data();
  for (const Tensor& matrix : matrices) next = std::ranges::copy(matrix.values(), next).out;
  return stacked;
}

Tensor copy_rows(const Tensor& matrix, int64_t first, int64_t count) {
  Tensor rows({count, matrix.shape().at(1)});
  std::copy_n(matrix.row(first).data(), rows.size(), rows.data());
  return rows;
}

Tensor mean_row(const Tensor& matrix) {
  const int64_t rows = matrix.shape().at(0);
  Tensor mean({1, matrix.shape().at(1)}, 0);
  for (int64_t row = 0; row < rows; ++row) {
    std::ranges::transform(mean.values(), matrix.row(row), mean.data(),
                           [&](float sum, float value) { return sum + value / static_cast<float>(rows); });
  }
  return mean;
}

bool all_finite(const Tensor& tensor) {
  // Without an early exit, the loop is vectorised.
  int faults = 0;
  for (const float value : tensor.values())
    faults |= std::abs(value) <= std::numeric_limits<float>::max() ? 0 : 1;
  return faults == 0;
}

}  // namespace evact
