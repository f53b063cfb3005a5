#include "evact/openset/metrics.h"

#include "evact/core/random.h"
#include "evact/openset/roc.h"
#include "support/golden.h"

namespace evact::test {
namespace {

using nlohmann::json;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Pointwise;

TEST(Evidence, GivesThePublishedQuantities) {
  const Opinion opinion = form_opinion(std::vector<double>{2, 0, -1}, {Evidence::exp});
  EXPECT_THAT(opinion.probabilities, Pointwise(DoubleNear(1e-6), {0.713541, 0.170112, 0.116347}));
  EXPECT_NEAR(opinion.uncertainty, 0.255169, 1e-6);
}

TEST(Evidence, MatchesTheReferenceForEveryFunction) {
  const json all = golden("losses.json");
  const std::map<std::string, Evidence> kinds{
      {"exp", Evidence::exp}, {"relu", Evidence::relu}, {"softplus", Evidence::softplus}};
  for (const json& each : all["edl"]) {
    const json& logits = all["inputs"][each["input"].get<std::string>()]["logits"];
    for (size_t i = 0; i < logits.size(); ++i) {
      EXPECT_NEAR(form_opinion(flatten(logits[i]), {kinds.at(each["evidence"])}).uncertainty,
                  each["uncertainty"][i], 1e-9);
    }
  }
}

TEST(Evidence, LogitsBeyondTheClampStillDecideTheClass) {
  EXPECT_THAT(form_opinion(std::vector<double>{11, 30, 0}, {Evidence::exp}).ranking, ElementsAre(1, 0, 2));
}

TEST(Evidence, ViewsAreAveragedBeforeTheClampOrAsProbabilities) {
  const Tensor views({3, 2});
  std::ranges::copy(std::array<float, 6>{30, 0, 0, 3, 0, 3}, views.data());
  const Opinion open = combine_views(views, {Evidence::exp}, Averaging::logits);
  EXPECT_EQ(open.best(), 0);
  EXPECT_DOUBLE_EQ(open.uncertainty, 2 / (2 + std::exp(10) + std::exp(2)));
  EXPECT_EQ(combine_views(views, {Evidence::exp}, Averaging::probabilities).best(), 1);
}

TEST(Metrics, MatchTheReference) {
  const json ours = compute_metrics(read_scores(golden_dir / "scores.csv"), {});
  const json expected = golden("metrics.json");
  for (const auto& [key, place] : std::map<std::string, std::string>{
           {"threshold", "/reference/threshold"},
           {"closed_set_accuracy", "/reference/closed_set_accuracy"},
           {"balanced_accuracy_at_threshold", "/reference/open_set_auc"},
           {"auroc", "/reference/auroc"},
           {"aupr", "/reference/aupr"},
           {"fpr95_nearest", "/reference/fpr_at_95_tpr"},
           {"open_macro_f1", "/reference/open_maf1/mean"},
           {"open_macro_f1_std", "/reference/open_maf1/std"},
           {"ece_closed_set", "/reference/ece/closed_set"},
           {"ece_open_set", "/reference/ece/open_set_k_plus_1"},
           {"ece_open_set_binary", "/reference/ece/open_set_binary"},
           {"average_precision", "/other_conventions/average_precision"},
           {"fpr95", "/other_conventions/fpr_at_first_tpr_at_least_95"},
           {"ece", "/other_conventions/closed_set_ece_from_confidence_column"}}) {
    EXPECT_NEAR(ours.at(key), expected.at(json::json_pointer(place)), 1e-6) << key;
  }
  for (const char* key : {"openness", "macro_f1"}) {
    EXPECT_THAT(flatten(ours["openness_curve"][key]),
                Pointwise(DoubleNear(1e-6), flatten(expected["reference"]["open_maf1"][key])));
  }
  EXPECT_DOUBLE_EQ(ours["known_accepted"], 1 - 41.0 / 236);
  EXPECT_DOUBLE_EQ(ours["unknown_rejected"], 116.0 / 167);
  EXPECT_TRUE(ours["top5_accuracy"].is_null());
}

TEST(Metrics, ReproduceThePublishedTsmFigures) {
  EVACT_NEEDS_SHARED();
  const json ours =
      compute_metrics(read_scores(shared_dir / "golden/dear_tsm_ucf101_hmdb51.csv"), {.threshold = 0.004549});
  EXPECT_NEAR(ours["closed_set_accuracy"], 0.9448, 5e-5);
  EXPECT_NEAR(ours["balanced_accuracy_at_threshold"], 0.7865, 5e-5);
  EXPECT_NEAR(ours["open_macro_f1"], 0.8469, 1e-3);
  EXPECT_NEAR(ours["auroc"], 0.7854, 5e-5);
  EXPECT_NEAR(ours["ece_closed_set"], 0.043, 5e-4);
  EXPECT_NEAR(ours["ece_open_set"], 0.200, 5e-4);
  EXPECT_NEAR(ours["ece_open_set_binary"], 0.185, 5e-4);
}

TEST(Roc, GivesBothConventionsOfFpr95) {
  const json example = golden("metrics.json")["example_where_fpr_conventions_differ"];
  const RocCurve curve(flatten(example["known"]), flatten(example["unknown"]));
  EXPECT_EQ(curve.fpr_nearest_tpr(0.95), example["reference"]);
  EXPECT_EQ(curve.fpr_at_tpr(0.95), example["first_tpr_at_least_95"]);
  EXPECT_EQ(RocCurve({1, 2, 3, 4, 5, 6, 7, 8, 8, 10}, {0, 8, 11, 12}).tpr_nearest_fpr(0.1), 0.5);
}

TEST(Roc, TheAreaIsTheChanceThatAnUnknownOutscoresAKnown) {
  for (int seed = 0; seed < 50; ++seed) {
    Random random(seed);
    std::vector<double> known(1 + random.below(20));
    std::vector<double> unknown(1 + random.below(20));
    for (double& score : known) score = random.below(6);
    for (double& score : unknown) score = 1 + random.below(6);
    double wins = 0;
    for (const double k : known) {
      for (const double u : unknown) wins += (u > k ? 0.5 : 0) + (u >= k ? 0.5 : 0);
    }
    EXPECT_NEAR(RocCurve(known, unknown).auroc(), wins / static_cast<double>(known.size() * unknown.size()),
                1e-12);
  }
}

std::vector<Score> ladder(Role split, int count) {
  std::vector<Score> scores;
  for (int i = 1; i <= count; ++i) {
    scores.push_back({.split = split,
                      .label = "a",
                      .predicted = "a",
                      .confidence = -i,
                      .uncertainty = static_cast<double>(i)});
  }
  return scores;
}

TEST(Thresholds, FollowThePublishedRanks) {
  std::vector<Score> scores = ladder(Role::train, 9537);
  scores.push_back(ladder(Role::known, 1).front());
  EXPECT_EQ(compute_metrics(scores, {})["threshold"], 9537 - 476);
  EXPECT_EQ(compute_metrics(scores, {.reject_by = RejectBy::confidence})["threshold"], -9060);
  std::ranges::copy(ladder(Role::calibration, 40), std::back_inserter(scores));
  EXPECT_EQ(compute_metrics(scores, {})["threshold"], 39);
  EXPECT_EQ(compute_metrics(scores, {.accept = 1})["threshold"], 40);
  EXPECT_ERROR(compute_metrics(ladder(Role::known, 3), {}), "give --threshold");
}

TEST(Metrics, ClassesThatCannotBeComparedAreAnError) {
  EXPECT_EQ(closed_set_metrics({{.label = "1.0", .predicted = "1"}})["closed_set_accuracy"], 1);
  EXPECT_ERROR(closed_set_metrics({{.label = "run", .predicted = "1"}}), "both as names or both as numbers");
  EXPECT_ERROR(
      compute_metrics({{.label = "a", .predicted = "a"}, {.split = Role::unknown}}, {.threshold = 1}),
      "no predicted class");
}

TEST(Metrics, PartsAverageThePrecisionButLeaveTheAuroc) {
  std::vector<Score> scores = ladder(Role::known, 4);
  for (const double uncertainty : {5.0, 0.0})
    scores.push_back({.split = Role::unknown, .predicted = "a", .uncertainty = uncertainty});
  const json parts = compute_metrics(scores, {.threshold = 2, .unknown_parts = 2});
  EXPECT_EQ(parts["auroc"], 0.5);
  EXPECT_DOUBLE_EQ(parts["average_precision"], (1 + 0.2) / 2);
}

TEST(Metrics, ProbabilitiesGiveTopFiveLikelihoodAndBrier) {
  const std::vector<std::string> classes{"a", "b", "c", "d", "e", "f"};
  const Opinion opinion{{0, 1, 2, 3, 4, 5}, {0.5, 0.1, 0.1, 0.1, 0.1, 0.1}, 0.3};
  const json ours = compute_metrics({make_score(opinion, classes, "a"), make_score(opinion, classes, "a"),
                                     make_score(opinion, classes, "f")},
                                    {.threshold = 1});
  EXPECT_DOUBLE_EQ(ours["top5_accuracy"], 2.0 / 3);
  EXPECT_DOUBLE_EQ(ours["mean_class_accuracy"], 0.5);
  EXPECT_NEAR(ours["negative_log_likelihood"], -(2 * std::log(0.5) + std::log(0.1)) / 3, 1e-12);
  EXPECT_NEAR(ours["brier"], (0.3 + 0.3 + 1.1) / 3, 1e-12);
  EXPECT_TRUE(ours["auroc"].is_null());
}

}  // namespace
}  // namespace evact::test
