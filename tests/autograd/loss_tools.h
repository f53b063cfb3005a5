#pragma once

#include <ATen/ops/tensor.h>

#include "autograd/losses.h"
#include "support/golden.h"

namespace evact::test {

inline at::Tensor matrix(const nlohmann::json& rows) {
  return at::tensor(flatten(rows), at::kDouble).view({std::ssize(rows), -1}).clone().requires_grad_();
}

inline at::Tensor vector_of(const nlohmann::json& numbers) {
  return at::tensor(flatten(numbers), at::kDouble).requires_grad_();
}

inline at::Tensor labels_of(const nlohmann::json& labels) {
  return at::tensor(labels.get<std::vector<int64_t>>());
}

inline at::Tensor total(const TorchTensors& terms) {
  at::Tensor sum;
  for (const auto& [name, term] : terms) sum = sum.defined() ? sum + term : term;
  return sum;
}

inline void expect_close(const at::Tensor& actual, const nlohmann::json& expected, double tolerance) {
  const std::vector<double> values = flatten(expected);
  ASSERT_EQ(actual.numel(), std::ssize(values));
  const at::Tensor flat = actual.flatten();
  for (int64_t i = 0; i < flat.numel(); ++i) {
    ASSERT_NEAR(flat[i].item<double>(), values[i], tolerance + 1e-9 * std::abs(values[i])) << "at " << i;
  }
}

}  // namespace evact::test
