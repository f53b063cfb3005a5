#include "evact/autograd/whitening.h"

#include <ATen/ops/linalg_cholesky.h>
#include <ATen/ops/linalg_solve_triangular.h>

#include "evact/autograd/algebra.h"
#include "interpreter.h"
#include "runtime.h"

namespace evact {

Whitening::Whitening(const Tensor& nuisances, double shrinkage, int threads) {
  prepare_libtorch(threads);
  const Tensor scatter = cross_products(nuisances, nuisances);
  borrow(scatter).diagonal().add_(shrinkage);
  factor_ = to_host(at::linalg_cholesky(borrow(scatter)));
}

Tensor Whitening::apply(const Tensor& rows) const {
  return to_host(
      at::linalg_solve_triangular(borrow(factor_).t(), borrow(rows), /*upper=*/true, /*left=*/false));
}

Tensor Whitening::fold_into(const Tensor& weights) const {
  return to_host(
      at::linalg_solve_triangular(borrow(factor_), borrow(weights), /*upper=*/false, /*left=*/false));
}

}  // namespace evact
