#pragma once

#include "evact/core/tensor.h"

namespace evact {

/// For what follows on this thread.
void use_algebra_threads(int threads);

/// For each row of `a`, its products with all rows of `b`.
Tensor row_products(const Tensor& a, const Tensor& b);
/// For each column of `a`, its products with all columns of `b`.
Tensor cross_products(const Tensor& a, const Tensor& b);

/// The shortest x, as one row, for which `matrix` times x is nearest to `vector`.
Tensor least_squares(const Tensor& matrix, const Tensor& vector);

/// The directions in which rows spread about the origin, the widest first.
struct Axes {
  /// A unit row for each. Those in which nothing spreads are left out, but there is at least one.
  Tensor directions;
  /// The sum of the rows' squares along each.
  Tensor squares;
};
Axes principal_axes(const Tensor& rows);

/// A linear map after which the given nuisances are equally strong in all directions.
class Whitening {
 public:
  /// Each row of `nuisances` is a difference that should not matter. `shrinkage` is added to the sum of their
  /// squares in every direction, so that directions that they never took are not trusted without bound.
  Whitening(const Tensor& nuisances, double shrinkage);

  Tensor apply(const Tensor& rows) const;
  /// Rows that give on plain vectors what `weights` gives on whitened ones.
  Tensor fold_into(const Tensor& weights) const;

 private:
  Tensor factor_;  // of Cholesky, lower
};

}  // namespace evact
