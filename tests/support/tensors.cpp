#include "support/tensors.h"

#include <algorithm>
#include <cmath>

#include "evact/core/random.h"

namespace evact::test {

Tensor random_tensor(const Shape& shape, uint64_t seed) {
  Tensor tensor(shape);
  Random random(seed);
  for (float& value : tensor.values()) value = static_cast<float>(random.normal());
  return tensor;
}

double largest_difference(const Tensor& a, const Tensor& b) {
  if (a.shape() != b.shape() || !all_finite(a) || !all_finite(b)) return INFINITY;
  double largest = 0;
  for (int64_t i = 0; i < a.size(); ++i)
    largest = std::max<double>(largest, std::abs(a.data()[i] - b.data()[i]));
  return largest;
}

}  // namespace evact::test
