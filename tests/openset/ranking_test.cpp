#include <nlohmann/json.hpp>

#include "evact/core/random.h"
#include "evact/openset/metrics.h"
#include "evact/openset/paired.h"
#include "support/support.h"

namespace evact::test {
namespace {

Score known(double uncertainty, bool is_right = true) {
  return {.label = "a", .predicted = is_right ? "a" : "b", .uncertainty = uncertainty};
}
Score unknown(double uncertainty, const std::string& label = "c") {
  return {.split = Role::unknown, .label = label, .predicted = "a", .uncertainty = uncertainty};
}

nlohmann::ordered_json metrics_of(const std::vector<Score>& scores) {
  return compute_metrics(scores, {.threshold = 0.5, .in_full = false});
}

TEST(Ranking, OscrAndAurcOfASmallCaseWithATie) {
  const auto metrics = metrics_of({known(0.1), known(0.2, false), known(0.3), unknown(0.3), unknown(0.4)});
  EXPECT_DOUBLE_EQ(metrics["oscr"], (1.5 / 3 + 2.0 / 3) / 2);
  const double aurc = (0 + 1.0 / 2 + 1.5 / 3 + 2.0 / 4 + 3.0 / 5) / 5;
  EXPECT_DOUBLE_EQ(metrics["aurc"], aurc);
  EXPECT_NEAR(metrics["excess_aurc"], aurc - (1.0 / 3 + 2.0 / 4 + 3.0 / 5) / 5, 1e-12);
}

TEST(Ranking, OscrIsAurocWhenEveryClassIsRight) {
  for (int seed = 0; seed < 20; ++seed) {
    Random random(seed);
    std::vector<Score> scores;
    for (int i = 0; i < 30; ++i)
      scores.push_back(i % 3 == 0 ? unknown(random.below(9) / 8.0) : known(random.below(6) / 8.0));
    const auto metrics = metrics_of(scores);
    EXPECT_NEAR(metrics["oscr"], metrics["auroc"], 1e-12);
    EXPECT_GE(metrics["excess_aurc"], 0);
  }
}

TEST(Ranking, AnUnknownClassNamedLikeAKnownOneIsCountedAndPointedOut) {
  const auto metrics = metrics_of({{.label = "PullUps", .predicted = "PullUps"},
                                   {.label = "7", .predicted = "7"},
                                   unknown(1, "pullup"),
                                   unknown(1, "7"),
                                   unknown(1, "pull")});
  EXPECT_EQ(metrics["unknown_videos"], 3);
  EXPECT_THAT(metrics["counted_overlap"].get<std::vector<std::string>>(), ::testing::ElementsAre("pullup"));
}

/// Two methods' scores for 80 groups of three near copies. They share most of their noise.
std::array<std::vector<Score>, 2> two_methods(int seed, double advantage) {
  Random random(seed);
  std::array<std::vector<Score>, 2> methods;
  for (int group = 0; group < 80; ++group) {
    const double shared = random.normal();
    for (int method = 0; std::vector<Score>& scores : methods) {
      const double value = shared + 0.3 * random.normal();
      Score score = group % 2 == 0 ? known(value) : unknown(value + 1 + advantage * method);
      score.group = std::format("{} {}", seed, group);
      scores.insert(scores.end(), 3, score);
      ++method;
    }
  }
  return methods;
}

int count_wins(double advantage) {
  int wins = 0;
  for (int seed = 0; seed < 100; ++seed) {
    const auto [first, second] = two_methods(seed, advantage);
    Draws difference = draw_metrics(second).at("auroc");
    difference.add(draw_metrics(first).at("auroc"), -1);
    const auto [low, high] = difference.interval().value_or(Interval{});
    wins += low > 0 || high < 0 ? 1 : 0;
  }
  return wins;
}

TEST(PairedDraws, SeldomTellEqualMethodsApartAndFindASmallAdvantage) {
  EXPECT_LE(count_wins(0), 10);
  EXPECT_GE(count_wins(0.4), 85);
}

TEST(RankCorrelation, GivesTiesTheirMeanRank) {
  // Ranks 1, 2.5, 2.5, 4 against 1, 3, 2, 4.
  EXPECT_NEAR(rank_correlation({0.1, 5, 5, 70}, {1, 3, 2, 4}), 3 / std::sqrt(10), 1e-12);
  EXPECT_EQ(rank_correlation({1, 2, 3}, {9, 4, 1}), -1);
  EXPECT_EQ(rank_correlation({1, 1}, {2, 2}), 1);
  EXPECT_EQ(rank_correlation({1, 1}, {2, 3}), 0);
}

}  // namespace
}  // namespace evact::test
