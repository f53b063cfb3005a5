// Monte Carlo dropout (Gal and Ghahramani, 2016). The dropout comes after the backbone, which so runs once.

#include "../layer.h"
#include "../probabilities.h"

namespace evact {
namespace {

Scorer make(const ScoreSetting& setting) {
  const Layer layers =
      Layer::named(setting.weights, classifier_name).under_dropout(setting.dropout, setting.options.samples);
  return [layers, classes = setting.classes, measure = setting.options.measure](const Observation& seen,
                                                                                Opinion& opinion) {
    opinion = opinion_of_draws(draws_of(layers(seen.embeddings), classes), measure);
  };
}

const ScoreChoice::Registration dropout("mc_dropout",
                                        {.make = make, .range = ScoreKind::positive, .head = heads::linear});

}  // namespace
}  // namespace evact
