#pragma once

#include "evact/core/tensor.h"

namespace evact {

/// A linear map after which the given nuisances are equally strong in all directions.
class Whitening {
 public:
  /// Each row of `nuisances` is a difference that should not matter. `shrinkage` is added to the sum of their
  /// squares in every direction, so that directions that they never took are not trusted without bound.
  Whitening(const Tensor& nuisances, double shrinkage, int threads);

  Tensor apply(const Tensor& rows) const;
  /// Rows that give on plain vectors what `weights` gives on whitened ones.
  Tensor fold_into(const Tensor& weights) const;

 private:
  Tensor factor_;  // of Cholesky, lower
};

}  // namespace evact
