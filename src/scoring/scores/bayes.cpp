// Draws of a Bayesian head's weights.

#include <cmath>

#include "../layer.h"
#include "../probabilities.h"

namespace evact {
namespace {

Scorer make(const ScoreSetting& setting) {
  const Layer layers = Layer::named(setting.weights, bayesian_name, "_mu").repeated(setting.options.samples);
  const Layer spreads = Layer::named(setting.weights, bayesian_name, "_rho");
  Random random(0, "weights");
  for (const auto part : {&Layer::weight, &Layer::bias}) {
    const std::span<const float> rho = (spreads.*part).values();
    for (size_t i = 0; float& value : (layers.*part).values())
      value += static_cast<float>(softplus(rho[i++ % rho.size()]) * random.normal());
  }
  return [layers, classes = setting.classes, measure = setting.options.measure](const Observation& seen,
                                                                                Opinion& opinion) {
    opinion = opinion_of_draws(draws_of(layers(seen.embeddings), classes), measure);
  };
}

const ScoreChoice::Registration bayes("bayes",
                                      {.make = make, .range = ScoreKind::positive, .head = Head("bayesian")});

}  // namespace
}  // namespace evact
