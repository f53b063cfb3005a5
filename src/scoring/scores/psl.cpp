// PSL's score: the distance to one Gaussian of all training videos, on unit vectors. The ridge stands in for
// its standardisation and pseudo-inverse, which give wild distances unless videos far outnumber channels.

#include "../gaussians.h"
#include "evact/core/rows.h"

namespace evact {
namespace {

Weights fit(const ScoreSetting& /*setting*/, const KnownVideos& training, const KnownVideos& /*held_out*/) {
  return Gaussians::fit("all", unit_rows(training.embeddings), 1);
}

Scorer make(const ScoreSetting& setting) {
  return [all = Gaussians(setting, "all")](const Observation& seen, Opinion& opinion) {
    opinion.uncertainty = all.distances(unit_rows(mean_row(seen.embeddings))).front();
  };
}

const ScoreChoice::Registration psl("psl", {make, fit, ScoreKind::positive});

}  // namespace
}  // namespace evact
