#include "layer.h"

#include <algorithm>

#include "evact/algebra/algebra.h"
#include "probabilities.h"

namespace evact {

Tensor Layer::operator()(const Tensor& rows) const {
  const Tensor results = row_products(rows, weight);
  for (int64_t row = 0; row < results.shape()[0]; ++row)
    std::ranges::transform(results.row(row), bias.values(), results.row(row).begin(), std::plus{});
  return results;
}

Layer Layer::repeated(int count) const {
  return {stack_rows(std::vector(count, weight)),
          stack_rows(std::vector(count, bias.reshaped({1, bias.size()})))};
}

Layer Layer::under_dropout(double rate, int count) const {
  const Layer layers = repeated(count);
  const int64_t outputs = weight.shape()[0];
  for (int64_t row = 0; row < count * outputs; ++row) {
    Random mask(0, "dropout", row / outputs);
    for (float& value : layers.weight.row(row))
      value *= mask.chance(rate) ? 0 : static_cast<float>(1 / (1 - rate));
  }
  return layers;
}

Scorer reshaped_energy(const ScoreSetting& setting, const std::function<void(std::span<float>)>& reshape) {
  return [classifier = Layer::named(setting.weights, classifier_name), reshape](const Observation& seen,
                                                                                Opinion& opinion) {
    const Tensor embedding = mean_row(seen.embeddings);
    reshape(embedding.values());
    opinion.uncertainty = -log_sum_exp(widen(classifier(embedding).values()));
  };
}

}  // namespace evact
