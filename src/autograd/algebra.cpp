#include "evact/autograd/algebra.h"

#include <algorithm>

#include <ATen/Parallel.h>
#include <ATen/ops/linalg_eigh.h>

#include "interpreter.h"

namespace evact {

void use_algebra_threads(int threads) { at::set_num_threads(threads); }

Tensor row_products(const Tensor& a, const Tensor& b) { return to_host(borrow(a).mm(borrow(b).t())); }

Tensor cross_products(const Tensor& a, const Tensor& b) { return to_host(borrow(a).t().mm(borrow(b))); }

Tensor least_squares(const Tensor& matrix, const Tensor& vector) {
  return to_host(
      borrow(matrix).to(at::kDouble).pinverse(1e-6).mv(borrow(vector).to(at::kDouble)).unsqueeze(0));
}

Axes principal_axes(const Tensor& rows) {
  // Less than this share of the widest spread is the rounding of float32.
  constexpr double least_share = 1e-10;
  const at::Tensor x = borrow(rows).to(at::kDouble);
  // With fewer rows than columns, their products with each other give the same axes for less.
  const bool is_wide = x.size(0) < x.size(1);
  const auto [rising, vectors] = at::linalg_eigh(is_wide ? x.mm(x.t()) : x.t().mm(x));
  const int64_t count = std::max<int64_t>(1, rising.gt(rising.max().mul(least_share)).sum().item<int64_t>());
  const at::Tensor squares = rising.flip(0).narrow(0, 0, count).clamp_min(1e-30);
  const at::Tensor leading = vectors.flip(1).narrow(1, 0, count).t();
  return {to_host(is_wide ? leading.mm(x).div(squares.sqrt().unsqueeze(1)) : leading), to_host(squares)};
}

}  // namespace evact
