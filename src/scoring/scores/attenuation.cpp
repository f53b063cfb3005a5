// Kendall and Gal (2017): the logits' own noise gives the aleatoric uncertainty, and dropout the epistemic.

#include <cmath>

#include "../layer.h"
#include "../probabilities.h"

namespace evact {
namespace {

Scorer make(const ScoreSetting& setting) {
  const int samples = setting.options.samples;
  const auto layers = [&](const std::string& name) {
    return Layer::named(setting.weights, name).under_dropout(setting.dropout, samples);
  };
  return [classifier = layers(classifier_name), variance = layers(variance_name), samples,
          classes = setting.classes,
          measure = setting.options.measure](const Observation& seen, Opinion& opinion) {
    const Tensor log_variances = variance(seen.embeddings);
    const Tensor noisy = stack_rows(std::vector(samples, classifier(seen.embeddings)));
    const int64_t views = log_variances.shape()[0];
    for (int64_t row = 0; row < samples * views; ++row) {
      // All masks meet the same noise, or it would pass for their disagreement.
      Random random(0, "logits", row / views);
      Vector noise(classes);
      for (double& value : noise) value = random.normal();
      for (size_t i = 0; const float log_variance : log_variances.row(row % views)) {
        noisy.row(row)[i] += static_cast<float>(std::exp(log_variance / 2.0) * noise[i % classes]);
        ++i;
      }
    }
    opinion = opinion_of_draws(draws_of(noisy, classes), measure);
  };
}

const ScoreChoice::Registration attenuation("attenuation", {.make = make,
                                                            .range = ScoreKind::positive,
                                                            .head = Head("variance")});

}  // namespace
}  // namespace evact
