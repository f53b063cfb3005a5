#include <numbers>

#include "evact/algebra/algebra.h"
#include "evact/engine/engine.h"
#include "evact/head/examples.h"
#include "evact/head/refit.h"
#include "evact/recognition/recogniser.h"
#include "head/costs.h"
#include "support/support.h"

namespace evact::test {
namespace {

constexpr int channels = 64;

/// Videos of a class scatter about its own centre, and the two views of one are nearly alike.
Example draw(int label, int group, Random& random) {
  Example example{label, group, Example::both, std::to_string(group), Tensor({2, channels})};
  for (int c = 0; c < channels; ++c) {
    const double value = random.normal() + (c == label + 1 ? 6 : 0);
    for (int view = 0; view < 2; ++view)
      example.features.row(view)[c] = static_cast<float>(value + 0.2 * random.normal());
  }
  return example;
}

Model model_of(const std::vector<int>& sizes, Random& random) {
  Model model{load_config("default")};
  model.config.network = {.head = heads::distance, .block = Block::basic, .width = channels / 8};
  model.config.head.epochs = 30;
  for (int label = 0; label < std::ssize(sizes); ++label) {
    model.classes.push_back(std::to_string(label));
    for (int i = 0; i < sizes[label]; ++i)
      model.examples.push_back(draw(label, static_cast<int>(model.examples.size()), random));
  }
  return model;
}

struct Shares {
  double accepted = 0;
  double right = 0;
};

Shares try_on(const Model& model, int label, Random& random) {
  const Judge judge(model.head(1));
  Shares shares;
  for (int i = 0; i < 200; ++i) {
    const Opinion opinion = judge.opine(judge.observe(draw(label, 0, random).features));
    shares.accepted += model.threshold(Precision::fp32).rejects(opinion) ? 0 : 0.005;
    shares.right += opinion.best() == label ? 0.005 : 0;
  }
  return shares;
}

TEST(Head, ItsThresholdKeepsItsWordOnNewVideos) {
  for (const double accept : {0.95, 0.8}) {
    double accepted = 0;
    for (int seed = 0; seed < 3; ++seed) {
      Random random(seed);
      Model model = model_of({50, 50, 50}, random);
      model.config.accept = accept;
      refit_head(model, 1, "data");
      for (int label = 0; label < 3; ++label) accepted += try_on(model, label, random).accepted / 9;
      EXPECT_LT(try_on(model, 5, random).accepted, 0.3);
    }
    EXPECT_NEAR(accepted, accept + 0.02, 0.05);
  }
}

TEST(Head, AClassOfFiveIsNotSwampedByOneOfTwoHundred) {
  Random random(0);
  Model model = model_of({200, 5}, random);
  refit_head(model, 1, "data");
  for (const int label : {0, 1}) {
    const Shares shares = try_on(model, label, random);
    EXPECT_GT(shares.right, 0.95);
    EXPECT_GT(shares.accepted, 0.75) << label;
  }
}

TEST(Head, NegativesThatLookLikeAClassBecomeUnknown) {
  Random random(0);
  Model model = model_of({30, 30}, random);
  const auto lookalike = [&](int group) {
    Example example = draw(0, group, random);
    example.label = negative_label;
    for (int view = 0; view < 2; ++view) example.features.row(view)[20] += 5;
    return example;
  };
  const auto rejected = [&] {
    const Judge judge(model.head(1));
    int count = 0;
    for (int i = 0; i < 100; ++i) {
      count +=
          model.threshold(Precision::fp32).rejects(judge.opine(judge.observe(lookalike(0).features))) ? 1 : 0;
    }
    return count;
  };
  refit_head(model, 1, "data");
  EXPECT_LT(rejected(), 50);
  for (int group = 100; group < 130; ++group) model.examples.push_back(lookalike(group));
  EXPECT_EQ(refit_head(model, 1, "data").negatives, 30);
  EXPECT_GT(rejected(), 70);
}

TEST(Head, ValidationExamplesJudgeAndNeverTrain) {
  Random random(0);
  Model plain = model_of({10, 10}, random);
  Model judged = plain;
  for (Example& example : judged.examples) example.use = Example::training;
  for (int group = 100; group < 106; ++group)
    judged.examples.emplace_back(draw(group % 2, group, random)).use = Example::validation;
  refit_head(plain, 1, "data");
  refit_head(judged, 1, "data");
  EXPECT_EQ(judged.threshold(Precision::fp32).scores.size(), 6U);
  const auto direction = [](const Model& model) {
    const Tensor& kernel = model.weights.at(classifier_name + ".weight");
    return kernel.data()[5] / kernel.data()[1];
  };
  EXPECT_NEAR(direction(plain), direction(judged), 1e-5);
}

TEST(Head, ThinningOutSparesTheSmallClasses) {
  Random random(0);
  Model model = model_of({40, 3}, random);
  model.config.head.stored_videos = 10;
  thin_out_examples(model);
  EXPECT_EQ(model.examples.size(), 10U);
  EXPECT_EQ(std::ranges::count(model.examples, 1, &Example::label), 3);
}

TEST(Head, OnlyAForeignSceneCostsEvidence) {
  // Scenes of mean square 1, at an angle to the usual one.
  const auto scene = [](double angle) {
    Example example{.features = Tensor({1, 3}, 9)};
    example.features.data()[1] = static_cast<float>(std::sqrt(2) * std::cos(angle));
    example.features.data()[2] = static_cast<float>(std::sqrt(2) * std::sin(angle));
    return example;
  };
  const Example left = scene(-0.01);
  const Example right = scene(0.01);
  Weights weights = fit_scene_cost({&left, &right}, {{1}, {2, 1, FeaturePart::scene}}, 4);
  const Graph graph = describe_head({.head = heads::distance}, 3, 2);
  for (const Parameter& parameter : graph.parameters)
    weights.emplace(parameter.name, Tensor(parameter.shape, 0));
  const auto head = make_engine(graph, weights, {});
  EXPECT_EQ(head->run(scene(0.6).features.reshaped({1, 1, 1, 1, 3})).logits.data()[0], 0);
  EXPECT_NEAR(head->run(scene(std::numbers::pi / 2).features.reshaped({1, 1, 1, 1, 3})).logits.data()[1],
              -4 * (std::sqrt(2) - 0.7), 1e-3);
}

TEST(Head, StillnessCostsEvidenceUnlessAClassIsStill) {
  const Example lively{.label = 0, .features = Tensor({3, 1}, -2)};
  const Example still{.label = 1, .features = Tensor({3, 1}, -4.7F)};
  const Example empty_room{.label = negative_label, .features = still.features};
  const auto cost = [](const std::vector<const Example*>& examples, float amount) {
    const Weights weights = fit_stillness_cost(examples, {{.channels = 1, .is_amount = true}});
    return weights.at(stillness_cost_name + ".weight").data()[0] * amount +
           weights.at(stillness_cost_name + ".bias").data()[0];
  };
  EXPECT_GT(cost({&lively, &empty_room}, -4.7F), 2);
  EXPECT_LT(cost({&lively}, -2.5), 0);
  EXPECT_LT(cost({&lively, &still}, -4.7F), 0);
}

TEST(Whitening, EvensOutTheNuisancesAndFoldsIntoWeights) {
  const Tensor nuisances = random_tensor({50, 6}, 0);
  const Whitening whitening(nuisances, 1e-6);
  const Tensor white = whitening.apply(nuisances);
  const Tensor identity({6, 6}, 0);
  for (int i = 0; i < 6; ++i) identity.row(i)[i] = 1;
  EXPECT_LT(largest_difference(cross_products(white, white), identity), 1e-4);
  const Tensor folded = whitening.fold_into(identity);
  double first = 0;
  for (int c = 0; c < 6; ++c) first += folded.row(4)[c] * nuisances.row(0)[c];
  EXPECT_NEAR(first, white.row(0)[4], 1e-5);
}

}  // namespace
}  // namespace evact::test
