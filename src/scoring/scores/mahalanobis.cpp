// The distance to the nearest class under their shared covariance (Lee et al., 2018), also on unit vectors,
// and relative to the distance to all videos together (Ren et al., 2021).

#include <algorithm>

#include "../gaussians.h"
#include "evact/core/rows.h"

namespace evact {
namespace {

template <bool on_unit_vectors>
Tensor prepared(const Tensor& rows) {
  return on_unit_vectors ? unit_rows(rows) : rows;
}

template <bool on_unit_vectors>
Weights fit(const ScoreSetting& setting, const KnownVideos& training, const KnownVideos& /*held_out*/) {
  return Gaussians::fit("classes", prepared<on_unit_vectors>(training.embeddings), training.labels,
                        setting.classes);
}

template <bool on_unit_vectors>
Scorer make(const ScoreSetting& setting) {
  return [classes = Gaussians(setting, "classes")](const Observation& seen, Opinion& opinion) {
    opinion.uncertainty =
        std::ranges::min(classes.distances(prepared<on_unit_vectors>(mean_row(seen.embeddings))));
  };
}

Weights fit_relative(const ScoreSetting& setting, const KnownVideos& training, const KnownVideos& held_out) {
  Weights statistics = fit<false>(setting, training, held_out);
  statistics.merge(Gaussians::fit("all", training.embeddings));
  return statistics;
}

Scorer make_relative(const ScoreSetting& setting) {
  // Under one floor, the directions that no training video took cancel.
  Gaussians all(setting, "all");
  all.set_floor(setting.options.ridge * Gaussians(setting, "classes").mean_variance());
  return [nearest = make<false>(setting), all](const Observation& seen, Opinion& opinion) {
    nearest(seen, opinion);
    opinion.uncertainty -= all.distances(mean_row(seen.embeddings)).front();
  };
}

const ScoreChoice::Registration plain("mahalanobis", {make<false>, fit<false>, ScoreKind::positive});
const ScoreChoice::Registration unit("unit_mahalanobis", {make<true>, fit<true>, ScoreKind::positive});
const ScoreChoice::Registration relative("relative_mahalanobis", {make_relative, fit_relative});

}  // namespace
}  // namespace evact
