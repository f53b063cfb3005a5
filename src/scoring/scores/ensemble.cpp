// Deep ensembles (Lakshminarayanan et al., 2017).

#include "../probabilities.h"

namespace evact {
namespace {

Scorer make(const ScoreSetting& setting) {
  return [classes = setting.classes, measure = setting.options.measure](const Observation& seen,
                                                                        Opinion& opinion) {
    opinion = opinion_of_draws(draws_of(seen.details, classes), measure);
  };
}

const ScoreChoice::Registration ensemble("ensemble", {.make = make,
                                                      .range = ScoreKind::positive,
                                                      .head = heads::ensemble});

}  // namespace
}  // namespace evact
