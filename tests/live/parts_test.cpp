#include <opencv2/imgproc.hpp>

#include "evact/data/pictures.h"
#include "evact/video/reader.h"
#include "live/follower.h"
#include "live/unknown_clips.h"
#include "support/support.h"

namespace evact::test {
namespace {

TEST(Inbox, KeepsOneWindowOfEachSourceAndEveryGap) {
  Inbox inbox(2, 3);
  int dropped = 0;
  for (int number = 0; number < 10; ++number) {
    dropped += inbox.post(0, Sample{number}, {}) ? 1 : 0;
    if (number == 1) inbox.post(0, message::Gap{1}, {});
  }
  inbox.post(1, Sample{}, {});
  const auto all = inbox.collect({});
  EXPECT_EQ(dropped, 7);
  ASSERT_EQ(all[0].size(), 4);
  EXPECT_TRUE(std::holds_alternative<message::Gap>(all[0][0]));
  EXPECT_EQ(std::get<Sample>(all[0][1]).number, 7);
  EXPECT_EQ(all[1].size(), 1);
}

TEST(Channel, ALabelThatIsNoLongerKeptUpIsNotShown) {
  Channel channel;
  *channel.status.lock() = {.signal = Status::present, .decision = Decision{.label = "wave"}};
  EXPECT_EQ(channel.look().title(), "wave");
  channel.status.lock()->followed = later(now(), -11);
  EXPECT_EQ(channel.look().title(), "no signal");
}

cv::Mat drawn(const std::string& text) {
  cv::Mat picture = cv::Mat::zeros(60, 300, CV_8UC3);
  draw_text(picture, text, {10, 40}, 28, cv::Scalar::all(255));
  cv::cvtColor(picture, picture, cv::COLOR_RGB2GRAY);
  return picture;
}

TEST(Lettering, EveryScriptHasLettersOfItsOwn) {
  // A missing letter is a box around its number, and such boxes are all of one size.
  const auto size_of = [](const std::string& text) {
    std::vector<cv::Point> points;
    cv::findNonZero(drawn(text), points);
    cv::Rect box;
    for (const cv::Point& point : points) box |= cv::Rect(point, cv::Size(1, 1));
    return box.size();
  };
  for (const auto& [first, second] : {std::pair("一", "跳"),
                                      {"ー", "ジ"},
                                      {"으", "뛰"},
                                      {"ا", "س"},
                                      {"י", "ש"},
                                      {"र", "ऐ"},
                                      {"เ", "ญ"},
                                      {"г", "Ж"},
                                      {"ት", "ጨ"}})
    EXPECT_NE(size_of(first), size_of(second)) << second;
  // Arabic letters join, and are then far narrower than when they stand apart.
  EXPECT_LT(size_of("بببب").width, 3 * size_of("ب").width);
  EXPECT_GT(cv::countNonZero(drawn("<b>\xff")), 0);
}

class Saving : public InFolder {
 protected:
  /// Plays an unknown episode in which a square moves until `still_from`.
  static void play(double seconds, double still_from, uintmax_t budget) {
    Board board;
    Reel& reel = board.channels.emplace_back().reel;
    UnknownClips clips("found", budget, board);
    Event event{Event::unknown};
    cv::RNG random(0);
    for (int frame = 0; frame < 15 * seconds; ++frame) {
      event.end = frame / 15.0;
      cv::Mat picture(120, 160, CV_8UC3);
      random.fill(picture, cv::RNG::NORMAL, cv::Scalar::all(80 + 20 * std::sin(event.end)),
                  cv::Scalar::all(4));
      if (event.end < still_from) picture({5 * frame % 140, 50, 20, 20}).setTo(240);
      reel.add(event.end, picture, 1);
      clips.observe(0, event, false);
    }
    clips.observe(0, event, true);
  }

  static std::vector<fs::path> found() { return {fs::directory_iterator("found"), fs::directory_iterator()}; }
};

TEST_F(Saving, AnEpisodeBecomesClipsButItsStillPartDoesNot) {
  play(21, 12, 1 << 30);
  ASSERT_EQ(found().size(), 3);
  for (const fs::path& clip : found()) EXPECT_NEAR(index_video(clip).duration, 4, 0.15);
}

TEST_F(Saving, OnlyItsOwnClipsMakeRoom) {
  play(4, 4, 1 << 30);
  const fs::path first = found().at(0);
  const uintmax_t bytes = fs::file_size(first);
  fs::copy(first, "found/unknown_kept.mp4");
  play(24, 24, 5 * bytes / 2);
  EXPECT_EQ(found().size(), 3);
  EXPECT_TRUE(fs::exists("found/unknown_kept.mp4"));
  EXPECT_ERROR(play(4, 4, bytes / 2), "raise --budget");
  EXPECT_EQ(found().size(), 3);
}

}  // namespace
}  // namespace evact::test
