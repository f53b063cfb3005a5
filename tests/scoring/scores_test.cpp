// Closed forms. tests/cross_checks/test_scores.py holds the fitted scores to scikit-learn and SciPy.

#include <cmath>
#include <numbers>

#include "evact/core/random.h"
#include "evact/core/rows.h"
#include "evact/models/parameters.h"
#include "evact/scoring/regression.h"
#include "support/support.h"

namespace evact::test {
namespace {

Tensor tensor_of(const Shape& shape, const std::vector<float>& values) {
  Tensor tensor(shape);
  std::ranges::copy(values, tensor.data());
  return tensor;
}

Opinion judge(const ScoreSetting& setting, const Observation& seen) {
  Opinion opinion = classify(seen.logits, setting.objective);
  setting.options.kind->make(setting)(seen, opinion);
  return opinion;
}

void add_statistics(ScoreSetting& setting, const Weights& statistics) {
  for (const auto& [name, tensor] : statistics) setting.weights[statistics_prefix + name] = tensor;
}

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double binary_entropy(double p) { return entropy(std::array{p, 1 - p}); }

/// The mean of `function` under a normal distribution.
double expected(double mean, double deviation, const std::function<double(double)>& function) {
  double sum = 0;
  for (int step = -600; step <= 600; ++step)
    sum += std::exp(-step * step / 2e4) * function(mean + deviation * step / 100);
  return sum / 100 / std::sqrt(2 * std::numbers::pi);
}

TEST(Scores, TheDirichletsPartsMatchTheWorkedExample) {
  const Opinion opinion =
      judge({.options = {ScoreChoice("dirichlet")}}, {.logits = tensor_of({1, 3}, {2, 0, -1})});
  EXPECT_NEAR(opinion.parts.total.value_or(0), 0.792433, 1e-6);
  EXPECT_NEAR(opinion.parts.aleatoric.value_or(0), 0.716035, 1e-6);
  EXPECT_NEAR(opinion.uncertainty, 0.076398, 1e-6);
  const double relaxed =
      judge({.objective = {{Evidence::exp, 0.1}}}, {.logits = tensor_of({1, 3}, {2, 0, -1})}).uncertainty;
  EXPECT_NEAR(relaxed, 0.3 / (8.756936 + 0.3), 1e-7);
}

TEST(Scores, DropoutOfOneChannelGivesTwoOutcomes) {
  const ScoreSetting setting{.options = {.kind = ScoreChoice("mc_dropout"), .samples = 4000},
                             .dropout = 0.5,
                             .classes = 2,
                             .weights = {{classifier_name + ".weight", tensor_of({2, 1}, {1, -1})},
                                         {classifier_name + ".bias", Tensor({2}, 0)}}};
  const Opinion opinion = judge(setting, {Tensor({1, 1}, 1), tensor_of({1, 2}, {1, -1})});
  const double mean = (0.5 + sigmoid(4)) / 2;
  EXPECT_NEAR(opinion.confidence(), mean, 0.01);
  EXPECT_NEAR(opinion.uncertainty,
              binary_entropy(mean) - (binary_entropy(0.5) + binary_entropy(sigmoid(4))) / 2, 0.005);
}

TEST(Scores, DrawnWeightsGiveANormalLogit) {
  const Tensor rho({2, 1}, std::log(std::expm1(0.5F)));
  const ScoreSetting setting{.options = {.kind = ScoreChoice("bayes"), .samples = 20000},
                             .classes = 2,
                             .weights = {{bayesian_name + ".weight_mu", tensor_of({2, 1}, {1, 0})},
                                         {bayesian_name + ".bias_mu", Tensor({2}, 0)},
                                         {bayesian_name + ".weight_rho", rho},
                                         {bayesian_name + ".bias_rho", rho}}};
  const Opinion opinion = judge(setting, {Tensor({1, 1}, 2), tensor_of({1, 2}, {2, 0})});
  const double deviation = std::sqrt(2 * (4 + 1) * 0.25);
  const double mean = expected(2, deviation, sigmoid);
  EXPECT_NEAR(opinion.confidence(), mean, 0.005);
  EXPECT_NEAR(
      opinion.uncertainty,
      binary_entropy(mean) - expected(2, deviation, [](double x) { return binary_entropy(sigmoid(x)); }),
      0.005);
}

TEST(Scores, ALogitsOwnNoiseIsAleatoricAlone) {
  const ScoreSetting setting{
      .options = {.kind = ScoreChoice("attenuation"), .measure = Measure::total, .samples = 1000},
      .classes = 2,
      .weights = {{classifier_name + ".weight", tensor_of({2, 1}, {2, 0})},
                  {classifier_name + ".bias", Tensor({2}, 0)},
                  {variance_name + ".weight", Tensor({2, 1}, 0)},
                  {variance_name + ".bias", Tensor({2}, std::log(2.F))}}};
  const Opinion opinion = judge(setting, {Tensor({1, 1}, 1), tensor_of({1, 2}, {2, 0})});
  EXPECT_NEAR(opinion.uncertainty, binary_entropy(expected(2, 2, sigmoid)), 0.02);
  EXPECT_NEAR(opinion.parts.epistemic.value_or(1), 0, 1e-9);
}

TEST(Scores, MembersThatDisagreeAreEpistemicAndViewsThatDoAreNot) {
  const ScoreSetting setting{.options = {ScoreChoice("ensemble")}, .classes = 2};
  EXPECT_NEAR(
      judge(setting, {.logits = Tensor({1, 2}, 0), .details = tensor_of({1, 4}, {3, 0, 0, 3})}).uncertainty,
      std::log(2) - binary_entropy(sigmoid(3)), 1e-9);
  EXPECT_NEAR(
      judge(setting, {.logits = Tensor({2, 2}, 0), .details = tensor_of({2, 4}, {3, 0, 3, 0, 0, 3, 0, 3})})
          .uncertainty,
      0, 1e-9);
}

TEST(Scores, ATrainingVideoIsNoNeighbourOfItsOwnGroup) {
  ScoreSetting setting{.options = {.kind = ScoreChoice("knn"), .neighbours = 1}, .classes = 1};
  const KnownVideos training{
      tensor_of({3, 2}, {1, 0, 1, 0.01, 0, 1}), Tensor({3, 1}, 0), {0, 0, 0}, {7, 7, 1 << 29}};
  add_statistics(setting, setting.options.kind->fit(setting, training, {}));
  Observation seen{tensor_of({1, 2}, {1, 0}), Tensor({1, 1}, 0)};
  EXPECT_NEAR(judge(setting, seen).uncertainty, 0, 1e-3);
  seen.is_training_video = true;
  EXPECT_NEAR(judge(setting, seen).uncertainty, std::numbers::sqrt2, 1e-6);
}

TEST(Scores, EveryOneIsFiniteAndInItsRangeHoweverFewOrAlikeTheVideos) {
  for (const auto& [name, kind] : ScoreChoice::all()) {
    if (kind.head.value_or(heads::linear) != heads::linear) continue;
    for (int seed = 0; seed < 12; ++seed) {
      const int64_t videos = 2 + seed;
      const int64_t channels = 1 + seed % 4 * 5;
      KnownVideos known{random_tensor({videos, channels}, seed), random_tensor({videos, 2}, seed + 1)};
      multiply(known.embeddings, std::array{0.0, 1.0, 100.0}[seed % 3]);
      multiply(known.logits, seed % 2 == 0 ? 1 : 1000);
      for (int i = 0; i < videos; ++i) known.labels.push_back(known.groups.emplace_back(i) % 2);
      ScoreSetting setting{.options = {ScoreChoice(name)},
                           .dropout = 0.5,
                           .classes = 2,
                           .weights = {{classifier_name + ".weight", random_tensor({2, channels}, 3)},
                                       {classifier_name + ".bias", random_tensor({2}, 4)}}};
      if (kind.fit != nullptr) add_statistics(setting, kind.fit(setting, known, known));
      for (const Tensor& embedding : {copy_rows(known.embeddings, 0, 2), random_tensor({2, channels}, 5)}) {
        const double score = judge(setting, {embedding, copy_rows(known.logits, 0, 2)}).uncertainty;
        EXPECT_TRUE(std::isfinite(score) && (kind.range == ScoreKind::any || score >= 0) &&
                    (kind.range != ScoreKind::share || score <= 1))
            << name << " gives " << score << " with seed " << seed;
      }
    }
  }
}

TEST(Scores, MissingStatisticsAreAnError) {
  EXPECT_ERROR(judge({.options = {ScoreChoice("knn")}}, {.logits = Tensor({1, 2}, 0)}), "train it again");
}

TEST(Regression, ItsIntervalsHoldOnNewVideosWhateverTheHeadClaims) {
  ScoreSetting setting{.weights = {{value_scale_name, tensor_of({2}, {10, 2})}}};
  add_statistics(setting, fit_density(random_tensor({100, 8}, 0)));
  const Tensor logits = tensor_of({1, 4}, {0.5, 0, 1, 2});
  const Estimate plain = read_estimate(logits, setting.weights);
  EXPECT_NEAR(plain.value, 11, 1e-9);
  EXPECT_NEAR(plain.aleatoric, 4 * softplus(2) / softplus(1), 1e-4);
  EXPECT_NEAR(plain.epistemic, plain.aleatoric / std::log(2), 1e-4);

  Random random(1);
  const auto draw = [&] { return Observation{random_tensor({1, 8}, random.below(1 << 30)), logits}; };
  std::vector<ValueTrial> trials;
  for (int i = 0; i < 500; ++i)
    trials.push_back(Estimator(setting).try_on(draw(), 11 + 0.1 * random.normal()));
  add_statistics(setting, Estimator::fit_spread(trials));
  const Estimator estimator(setting);
  int held = 0;
  for (int i = 0; i < 2000; ++i) {
    const auto [low, high] = estimator.estimate(draw()).interval();
    const double truth = 11 + 0.1 * random.normal();
    held += low <= truth && truth <= high ? 1 : 0;
  }
  EXPECT_NEAR(held / 2000.0, 0.9, 0.04);
  EXPECT_GT(estimator.estimate({Tensor({1, 8}, 5), logits}).epistemic,
            5 * estimator.estimate(draw()).epistemic);
}

}  // namespace
}  // namespace evact::test
