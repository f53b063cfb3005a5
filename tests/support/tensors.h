#pragma once

#include "evact/core/tensor.h"

namespace evact::test {

/// Standard normal elements.
Tensor random_tensor(const Shape& shape, uint64_t seed);
/// Infinite if the shapes differ or an element is not finite.
double largest_difference(const Tensor& a, const Tensor& b);

}  // namespace evact::test
