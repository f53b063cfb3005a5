#include "evact/openset/intervals.h"

#include <nlohmann/json.hpp>

#include "evact/core/random.h"
#include "evact/openset/metrics.h"
#include "support/support.h"

namespace evact::test {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Intervals, WilsonsMatchesItsTables) {
  EXPECT_THAT(wilson_interval(0.8, 10), ElementsAre(DoubleNear(0.4902, 1e-4), DoubleNear(0.9433, 1e-4)));
  EXPECT_THAT(wilson_interval(1, 20), ElementsAre(DoubleNear(0.8389, 1e-4), DoubleNear(1, 1e-9)));
}

TEST(Intervals, CopiesWithinAGroupDoNotNarrowThem) {
  const auto intervals = [](int copies, bool grouped) {
    Random random(0);
    std::vector<Score> scores;
    for (int i = 0; i < 80; ++i) {
      const Score score{.split = i % 2 == 0 ? Role::known : Role::unknown,
                        .label = "a",
                        .predicted = random.chance(0.7) ? "a" : "b",
                        .uncertainty = random.normal() + i % 2,
                        .group = grouped ? std::to_string(i) : ""};
      scores.insert(scores.end(), copies, score);
    }
    return compute_metrics(scores, {.threshold = 0.5})["intervals"];
  };
  const auto once = intervals(1, true);
  const auto grouped = intervals(9, true);
  const auto loose = intervals(9, false);
  for (const auto& [key, ends] : once.items()) {
    const auto width = [&](const auto& all) { return double(all[key][1]) - double(all[key][0]); };
    EXPECT_NEAR(width(grouped), width(once), 1e-6) << key;
    EXPECT_LT(width(loose), 0.6 * width(once)) << key;
  }
}

TEST(Intervals, ThatOfAurocHoldsTheTruthAboutAsOftenAsItSays) {
  const double truth = 0.76025;  // of two unit normals, 1 apart
  int held = 0;
  for (int seed = 0; seed < 40; ++seed) {
    Random random(seed);
    std::vector<Score> scores;
    for (int i = 0; i < 60; ++i)
      scores.push_back({.split = i % 2 == 0 ? Role::known : Role::unknown,
                        .label = "a",
                        .predicted = "a",
                        .uncertainty = random.normal() + i % 2});
    const auto [low, high] = compute_metrics(scores, {.threshold = 0})["intervals"]["auroc"].get<Interval>();
    held += low < truth && truth < high ? 1 : 0;
    ASSERT_LT(high - low, 0.35);
  }
  EXPECT_GE(held, 35);
}

TEST(Intervals, AFewVideosThatArePerfectlyApartDoNotGiveCertainty) {
  std::vector<Score> scores(6, {.split = Role::known, .label = "a", .predicted = "a"});
  scores.insert(scores.end(), 6, {.split = Role::unknown, .uncertainty = 1});
  const auto intervals = compute_metrics(scores, {.threshold = 0.5})["intervals"];
  EXPECT_LT(intervals["auroc"][0], 0.9);
  EXPECT_GT(intervals["fpr95"][1], 0.1);
}

TEST(Expectations, NameTheConfusedClassesAndAllowForFewVideos) {
  std::vector<Score> scores(9, {.split = Role::calibration, .label = "sit", .predicted = "sit"});
  scores[0].predicted = scores[1].predicted = "stand";
  const std::string text = describe_expectations(scores, 0);
  EXPECT_THAT(text, HasSubstr("Accuracy         77.8%"));
  EXPECT_THAT(text, HasSubstr("Known accepted   90.0%"));
  EXPECT_THAT(text, HasSubstr("sit taken for stand: 2 of 9"));
}

}  // namespace
}  // namespace evact::test
