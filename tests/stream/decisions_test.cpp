#include <cmath>

#include "evact/core/csv.h"
#include "evact/core/json.h"
#include "evact/core/random.h"
#include "evact/stream/event_files.h"
#include "stream/hysteresis.h"
#include "support/support.h"

namespace evact::test {
namespace {

using ::testing::HasSubstr;

constexpr double step = 0.2;

Opinion opinion_of(double first, double second) {
  return form_opinion(std::array{first, second}, {Evidence::exp});
}

/// Feeds one opinion until the label is `wanted`, and gives the seconds that took.
double seconds_until(Hysteresis& hysteresis, const Opinion& opinion, int wanted, double start) {
  int steps = 0;
  for (; hysteresis.label() != wanted && steps < 300; ++steps)
    hysteresis.update(opinion, start + (steps + 0.5) * step, step);
  return steps * step;
}

TEST(Hysteresis, AClearChangeIsFollowedSoonerThanADoubtfulOneAndIsDatedBack) {
  std::vector<double> delays;
  for (const double rival : {9.0, 5.1}) {
    Hysteresis hysteresis(0.1);
    hysteresis.update(opinion_of(5, 0), 0, step);
    EXPECT_EQ(hysteresis.label(), 0);
    delays.push_back(seconds_until(hysteresis, opinion_of(5, rival), 1, 10));
    EXPECT_NEAR(hysteresis.since().value_or(0), 10, 1e-9);
  }
  EXPECT_LT(delays[0], 1);
  EXPECT_GT(delays[1], 2);
  EXPECT_LT(delays[1], 10);
}

TEST(Hysteresis, ScoresThatWaverAboutTheThresholdKeepTheirLabel) {
  for (int seed = 0; seed < 10; ++seed) {
    Random random(seed);
    Hysteresis hysteresis(opinion_of(3, -5).uncertainty);
    int changes = 0;
    for (int i = 0; i < 300; ++i) {
      const int before = hysteresis.label();
      hysteresis.update(opinion_of(random.uniform(2.5, 3.5), -5), i * step, step);
      changes += i > 0 && hysteresis.label() != before ? 1 : 0;
    }
    EXPECT_LE(changes, 2) << "seed " << seed;
  }
}

TEST(Hysteresis, EvidenceAtItsClampStillChangesTheLabel) {
  Hysteresis hysteresis(opinion_of(9.999, -10).uncertainty);
  hysteresis.update(opinion_of(0, 0), 0, step);
  EXPECT_LT(seconds_until(hysteresis, opinion_of(12, -10), 0, 0), 11);
}

TEST(Hysteresis, AModelWithNarrowScoresIsAsQuickAsOneWithWideOnes) {
  for (const double margin : {0.2, 0.6, 1.5}) {
    const Opinion usual = opinion_of(6, -10);
    Hysteresis hysteresis(usual.uncertainty * std::exp(margin), usual.uncertainty);
    hysteresis.update(opinion_of(0, 0), 0, step);
    EXPECT_NEAR(seconds_until(hysteresis, usual, 0, 0), 1.2, 0.1) << margin;
  }
}

TEST(Hysteresis, AScoreOfAnySignAndUnitIsAsQuick) {
  for (const double unit : {0.001, 1.0, 1e5}) {
    Opinion usual = opinion_of(6, -10);
    Opinion strange = usual;
    usual.uncertainty = -3 * unit;
    strange.uncertainty = unit;
    Hysteresis hysteresis(-unit, usual.uncertainty, false);
    hysteresis.update(strange, 0, step);
    EXPECT_NEAR(seconds_until(hysteresis, usual, 0, 0), 1.2, 0.1) << unit;
    EXPECT_NEAR(seconds_until(hysteresis, strange, Hysteresis::unknown, 2), 1.2, 0.1) << unit;
  }
}

Decision decision(std::optional<std::string> label, double since, double end) {
  return {.end = end, .label = std::move(label), .since = since, .guesses = {{"a", end / 10}}};
}

TEST(Events, FollowOneAnotherWithoutAHoleOrAnEmptyOne) {
  std::vector<std::string> events;
  EventTracker tracker([&](const Event& event) {
    events.push_back(std::format("{} {} {} {:.2f}", event.title(), event.start, event.end, event.confidence));
  });
  tracker.observe(decision("b", 0, 1));
  tracker.observe(decision("a", -0.1, 2));
  tracker.observe(decision("a", 0, 4));
  tracker.observe(decision({}, 3, 5));
  tracker.lose_signal(6);
  tracker.lose_signal(7);
  tracker.observe(decision("a", 8, 9));
  EXPECT_THAT(events, ::testing::ElementsAre("a 0 3 0.30", "unknown 3 6 0.50", "no signal 6 8 0.00"));
}

using EventFile = InFolder;

TEST_F(EventFile, ANameStaysTextInEveryFormat) {
  const std::string name = "=1+1 --> <b>\"&,\n\nx";
  write_file("e.vtt", "old");
  EventFiles files({"e.jsonl", "e.CSV", "e.vtt"}, "video", 1, Existing::overwrite);
  EXPECT_EQ(bytes_of_file("e.vtt"), "old");
  files.publish();
  files.write("v.mp4", {Event::known, name, 59.9996, 3661.5, 0.5, 0.25, 1});
  EXPECT_EQ(nlohmann::json::parse(bytes_of_file("e.jsonl"))["label"], name);
  EXPECT_THAT(bytes_of_file("e.CSV"), HasSubstr("'=1+1"));
  EXPECT_THAT(parse_csv(bytes_of_file("e.CSV"), ',', "e").at(1).cells,
              ::testing::ElementsAre("v.mp4", name, "60.0", "3661.5", "known", "0.5", "0.25"));
  EXPECT_EQ(bytes_of_file("e.vtt"),
            "WEBVTT\n\n00:01:00.000 --> 01:01:01.500\n=1+1 --&gt; &lt;b&gt;\"&amp;,??x\n");
}

TEST_F(EventFile, ResumingAddsToItEvenAfterALineThatWasCutShort) {
  const auto add = [](const std::string& label) {
    EventFiles files({"e.csv"}, "source", 1, Existing::resume);
    files.publish();
    files.write("cam", {Event::known, label, 0, 1});
  };
  add("first");
  write_file("e.csv", bytes_of_file("e.csv") + "cam,cut");
  add("second");
  std::vector<std::string> labels;
  for (const CsvRow& row : parse_csv(bytes_of_file("e.csv"), ',', "e")) labels.push_back(row.cells.at(1));
  EXPECT_THAT(labels, ::testing::ElementsAre("label", "first", "cut", "second"));
  write_file("e.csv", "video,label\n");
  EXPECT_ERROR(add("third"), "its columns");
}

}  // namespace
}  // namespace evact::test
