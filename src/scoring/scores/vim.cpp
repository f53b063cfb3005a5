// Virtual-logit matching (Wang et al., 2022): what the principal axes leave of an embedding, against the
// energy.

#include <algorithm>
#include <cmath>

#include "../layer.h"
#include "../probabilities.h"
#include "evact/algebra/algebra.h"
#include "evact/core/rows.h"

namespace evact {
namespace {

constexpr int64_t usual_dimensions = 1000;

Tensor about(const Tensor& origin, const Tensor& rows) {
  return offsets_from(rows, std::vector<int>(rows.shape()[0]), origin);
}

double residual(const Tensor& offset, const Tensor& axes) {
  return std::sqrt(
      squared_distance(offset.values(), cross_products(row_products(axes, offset), axes).values()));
}

Weights fit(const ScoreSetting& setting, const KnownVideos& training, const KnownVideos& /*held_out*/) {
  const Layer classifier = Layer::named(setting.weights, classifier_name);
  const Tensor origin = least_squares(classifier.weight, classifier.bias);
  multiply(origin, -1);
  const Tensor offsets = about(origin, training.embeddings);
  const Tensor all = principal_axes(offsets).directions;
  // The training videos must leave a residual, by which others are measured.
  const int64_t wanted = setting.options.dimensions > 0 ? setting.options.dimensions
                                                        : std::min(usual_dimensions, all.shape()[0] / 2);
  const Tensor axes = copy_rows(all, 0, std::max<int64_t>(1, std::min(wanted, all.shape()[0] - 1)));
  double logits = 0;
  double residuals = 1e-12;
  for (int64_t row = 0; row < offsets.shape()[0]; ++row) {
    logits += std::ranges::max(training.logits.row(row));
    residuals += residual(copy_rows(offsets, row, 1), axes);
  }
  return {
      {"origin", origin}, {"axes", axes}, {"weight", Tensor({1}, static_cast<float>(logits / residuals))}};
}

Scorer make(const ScoreSetting& setting) {
  const Tensor& axes = setting.statistic("axes");
  return [axes, origin = setting.statistic("origin"), weight = setting.statistic("weight", 1)[0]](
             const Observation& seen, Opinion& opinion) {
    opinion.uncertainty = weight * residual(about(origin, mean_row(seen.embeddings)), axes) -
                          log_sum_exp(view_mean(seen.logits));
  };
}

const ScoreChoice::Registration vim("vim", {.make = make, .fit = fit, .head = heads::linear});

}  // namespace
}  // namespace evact
