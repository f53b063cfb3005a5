#include "evact/data/folds.h"

#include <set>

#include "evact/data/loader.h"
#include "support/support.h"

namespace evact::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

TEST(Folds, KeepGroupsWholeAndLeaveEveryClassToTrainOn) {
  for (int seed = 0; seed < 300; ++seed) {
    Random random(seed);
    std::vector<FoldItem> items(2 + random.below(30));
    const int groups = 1 + random.below(12);
    for (FoldItem& item : items) item = {random.below(4), random.below(groups)};
    const std::vector<int> folds = assign_folds(items, 2 + random.below(4), seed);

    std::map<int, std::set<int>> of_group;
    std::map<int, std::set<int>> of_class;
    for (size_t i = 0; i < items.size(); ++i) {
      of_group[items[i].group].insert(folds[i]);
      of_class[items[i].label].insert(folds[i]);
    }
    for (const auto& [group, used] : of_group) ASSERT_EQ(used.size(), 1U) << "seed " << seed;
    for (const auto& [label, used] : of_class)
      ASSERT_TRUE(used.size() > 1 || used.contains(no_fold)) << "seed " << seed;
  }
}

TEST(Folds, SpreadEachClassEvenly) {
  std::vector<FoldItem> items;
  for (int i = 0; i < 30; ++i) items.push_back({i < 5 ? 0 : 1, i});
  std::vector<std::vector<int>> counts(5, {0, 0});
  for (size_t i = 0; const int fold : assign_folds(items, 5, 0)) ++counts.at(fold)[items[i++].label];
  EXPECT_THAT(counts, Each(ElementsAre(1, 5)));
}

TEST(Cover, TakesNoMoreClipsThanItNeedsAndNeverLoopsAShortVideo) {
  const Sampler sampler{Sampling::cover, 5, 1, 4, 1, 2};
  for (int frames = 2; frames < 200; ++frames) {
    const std::vector<Clip> clips = sample_for_test(sampler, frames);
    ASSERT_EQ(std::ssize(clips), std::min(4, (frames + 4) / 5));
    for (const Clip& clip : clips) {
      ASSERT_EQ(std::ssize(clip), std::min(5, frames));
      ASSERT_EQ(clip.back() - clip.front() + 1, std::ssize(clip));
    }
  }
  EXPECT_THAT(sample_for_test(sampler, 10), ElementsAre(Clip{0, 1, 2, 3, 4}, Clip{5, 6, 7, 8, 9}));
  EXPECT_THAT(sample_for_test(sampler, 1), ElementsAre(Clip{0, 0}));
}

using SamplingByTime = InFolder;

TEST_F(SamplingByTime, TakesTheSameFramesAtNtscsRateAsAtThirty) {
  const ClipLoader loader(
      {.clip_length = 14, .frame_interval = 1, .frame_rate = 5, .mean = {}, .deviation = {1, 1, 1}});
  for (const std::string rate : {"30", "30000/1001"}) {
    const std::string name = rate.substr(0, 3) + ".mp4";
    write_counting_video(name, 84, "-vf 'settb=1/30000,setpts=N/(" + rate + ")/TB' -r " + rate);
    const Tensor clip =
        loader.load_views({.path = name}, {Sampling::cover, 1, Crops::whole, 16}).at(0).render();
    EXPECT_EQ(frame_number(clip.data()[clip.size() / 14 * 12]), 72) << rate;
  }
}

TEST(Pieces, TileThePartThatTheyAreCutFrom) {
  const std::vector<Video> pieces = cut_into_pieces({.path = "a", .start = 10, .end = 17}, 7, 2, 5);
  ASSERT_EQ(pieces.size(), 3U);
  EXPECT_EQ(pieces[0].name() + pieces[1].name() + pieces[2].name(),
            "a#t=10,12.333a#t=12.333,14.667a#t=14.667,17");
  EXPECT_EQ(cut_into_pieces({.path = "a"}, 3.9, 2, 5).at(0).name(), "a");
}

}  // namespace
}  // namespace evact::test
