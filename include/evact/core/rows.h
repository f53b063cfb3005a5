#pragma once

#include <vector>

#include "evact/core/tensor.h"

namespace evact {

/// The mean row of each label from 0 to `count` - 1; zeros for a label without rows.
Tensor class_centres(const Tensor& rows, const std::vector<int>& labels, int count);

/// Each row less the centre of its label.
Tensor offsets_from(const Tensor& rows, const std::vector<int>& labels, const Tensor& centres);
/// The same, scaled so that all squares add up to 1.
Tensor within_class_scatter(const Tensor& rows, const std::vector<int>& labels, const Tensor& centres);

/// Each row at length 1. Zeros stay.
Tensor unit_rows(const Tensor& rows);

// These two throw if the lengths differ.
double dot(std::span<const float> a, std::span<const float> b);
double squared_distance(std::span<const float> a, std::span<const float> b);
double sum_of_squares(const Tensor& tensor);
/// In place.
void multiply(const Tensor& tensor, double factor);
/// In place, so that the root of the sum of the squares becomes `length`. Zeros stay.
void set_length(const Tensor& tensor, double length);

}  // namespace evact
