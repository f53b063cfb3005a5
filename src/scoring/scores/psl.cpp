// PSL's score: the distance to one Gaussian of all training videos, on unit vectors.

#include "../gaussians.h"
#include "evact/core/rows.h"

namespace evact {
namespace {

// PSL standardises each channel first, which changes no distance once there are more videos than channels.
// With fewer, its pseudo-inverse would ignore the very directions that no known video takes, so the ridge
// stands in for it.

Weights fit(const ScoreSetting& /*setting*/, const KnownVideos& training, const KnownVideos& /*held_out*/) {
  return Gaussians::fit("all", unit_rows(training.embeddings), 1);
}

Scorer make(const ScoreSetting& setting) {
  Gaussians all(setting, "all");
  if (const Shape& axes = setting.statistic("all.axes").shape(); axes.at(0) == axes.at(1)) all.set_floor(0);
  return [all](const Observation& seen, Opinion& opinion) {
    opinion.uncertainty = all.distances(unit_rows(mean_row(seen.embeddings))).front();
  };
}

const ScoreChoice::Registration psl("psl", {make, fit, ScoreKind::positive});

}  // namespace
}  // namespace evact
