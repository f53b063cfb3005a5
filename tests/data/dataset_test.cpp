#include "evact/data/dataset.h"

#include <set>

#include "evact/core/random.h"
#include "evact/data/classes.h"
#include "support/support.h"

namespace evact::test {
namespace {

using ::testing::ElementsAre;
using Datasets = InFolder;

std::vector<std::string> entries(const Dataset& dataset) {
  std::vector<std::string> result;
  result.reserve(dataset.videos.size());
  for (const Video& video : dataset.videos) result.push_back(video.name() + " " + video.label);
  return result;
}

Dataset from_text(const std::string& text, const DatasetOptions& options = {}) {
  write_file("list.txt", text);
  return read_dataset("list.txt", options);
}

TEST_F(Datasets, ClassFoldersHoldVideosAndFrameFoldersAmongLitter) {
  for (const char* file :
       {"d/run/b10.MP4", "d/run/b2.avi", "d/run/day 2/c.mov", "d/run/._b2.avi", "d/run/cover.jpg",
        "d/run/notes.txt", "d/run/thumbnails/b2.jpg", "d/Jump/frames/1.png", "d/Jump/frames/2.png",
        "d/Jump/frames/flow/1.png", "d/Jump/photos/cover.jpg", "d/.DS_Store", "d/__MACOSX/run/x.mp4",
        "d/readme.md", "d/empty/.keep"}) {
    write_file(file, "");
  }
  const Dataset dataset = read_dataset("d");
  EXPECT_THAT(entries(dataset), ElementsAre("d/Jump/frames Jump", "d/run/b2.avi run", "d/run/b10.MP4 run",
                                            "d/run/day 2/c.mov run"));
  EXPECT_THAT(dataset.classes, ElementsAre("empty", "Jump", "run"));
  EXPECT_THAT(read_dataset("d/run/day 2/").classes, ElementsAre("day 2"));
  write_file("parent/train/run/a.mp4", "");
  write_file("parent/Test/run/a.mp4", "");
  EXPECT_ERROR(read_dataset("parent"), "such as parent/train");
  write_file("d/stray.mp4", "");
  EXPECT_ERROR(read_dataset("d"), "d/stray.mp4 lies beside the class folders");
}

TEST_F(Datasets, ACsvReadsAlikeHoweverItWasSaved) {
  for (const char* text : {"video,label,start,end\na/é x.mp4,run,1.5,3\nb.mp4,jump,,\n",
                           "\xEF\xBB\xBFVideo;LABEL;Start;End\r\na\\é x.mp4;run;1,5;3\r\n;;;\r\nb.mp4;jump",
                           "My clips\n\nend\tlabel\tnote\tvideo\tstart\r3\t run \t\"a\nb\"\t\"a/é "
                           "x.mp4\"\t1.5\r\tjump\t\tb.mp4"}) {
    EXPECT_THAT(entries(from_text(text)), ElementsAre("a/é x.mp4#t=1.5,3 run", "b.mp4 jump")) << text;
  }
  EXPECT_THAT(from_text("video,label\na.mp4,Pull Ups\nb.mp4,pull_ups\nc.mp4,bow").classes,
              ElementsAre("bow", "Pull Ups"));
}

TEST_F(Datasets, AFaultyListNamesTheLine) {
  EXPECT_ERROR(from_text("video,label\na.mp4,run\nb.mp4,\n"), "line 3: the column 'label' is empty");
  EXPECT_ERROR(from_text("video,label,start,end\na.mp4,run,3,2\n"), "line 2: start and end");
  EXPECT_ERROR(from_text("video,label,start\na.mp4,run,soon\n"), "line 2: 'soon'");
  EXPECT_ERROR(from_text("a/x.mp4 0\nb/y.mp4\n"), "line 2: expected");
  EXPECT_ERROR(from_text("file,class\na.mp4,run\n"), "the columns video and label");
  EXPECT_ERROR(from_text("\n"), "no videos found");
  EXPECT_ERROR(from_text("video,label,start_time\na.mp4,run,1\n"), "'start_time' meant as 'start'");
  EXPECT_ERROR(from_text("video,label,start\na.mp4,run,\"1,500\"\n"), "decimals or thousands");
  EXPECT_EQ(from_text("video,label,gender,friend\na.mp4,run,f,no\n").videos.size(), 1U);
}

TEST_F(Datasets, NumberedListsTakeTheirNamesFromFoldersWhateverTheBase) {
  for (const char* text :
       {"Zoo/a (1).avi 0\nAnt/#b 2.avi 1", "Zoo/a (1).avi 1 \r\n\r\nAnt/#b 2.avi\t2\r\n"}) {
    const Dataset dataset = from_text(text, {.roots = {"/v"}});
    EXPECT_THAT(entries(dataset), ElementsAre("/v/Zoo/a (1).avi Zoo", "/v/Ant/#b 2.avi Ant"));
    EXPECT_THAT(dataset.classes, ElementsAre("Zoo", "Ant"));
  }
}

TEST_F(Datasets, FlatListsTakeTheirNamesFromAClassList) {
  const DatasetOptions named{.classes = {{"run", "jump"}}};
  EXPECT_THAT(entries(from_text("x/a.avi 1\nx/b.avi 0")), ElementsAre("x/a.avi 1", "x/b.avi 0"));
  EXPECT_THAT(entries(from_text("a.avi 1\nb.avi 0", named)), ElementsAre("a.avi jump", "b.avi run"));
  EXPECT_THAT(entries(from_text("a.avi 2\nb.avi 1", named)), ElementsAre("a.avi jump", "b.avi run"));
  EXPECT_ERROR(from_text("a.avi 0\nb.avi 2", named), "line 2: the file of --classes has no class 2");
  EXPECT_ERROR(from_text("a.avi 1", named), "from 0 or from 1");
  EXPECT_THAT(entries(from_text("a.avi 1", {.classes = {{"run", "jump"}, {1, 2}}})),
              ElementsAre("a.avi run"));
}

TEST_F(Datasets, RawFrameListsGiveCountsAndOffsets) {
  write_file("rawframes/run/a/img_00001.jpg", "");
  EXPECT_EQ(from_text("run/a 165 0").videos[0].frame_count, 165);
  const Video video = from_text(to_csv(from_text("run/a 10 20 0"))).videos[0];
  EXPECT_EQ(std::tuple(video.path.string(), video.frame_offset, video.frame_count),
            std::tuple(fs::absolute("rawframes/run/a").string(), 10, 20));
}

TEST_F(Datasets, MomentsInTimeFindsItsValidationFolder) {
  write_file("validation/playing+music/a.mp4", "");
  EXPECT_THAT(entries(from_text("playing+music/a.mp4,playing+music,3,0\nbowing/b.mp4,bowing,4,1\n")),
              ElementsAre("validation/playing+music/a.mp4 playing+music", "validation/bowing/b.mp4 bowing"));
}

TEST_F(Datasets, HmdbSplitsAreChosenByTheirFlags) {
  write_file("s/wave_test_split1.txt", "a.avi 1 \nb.avi 2 \nc.avi 0 \n");
  write_file("s/wave_test_split2.txt", "a.avi 2 \n");
  EXPECT_THAT(entries(read_dataset("s", {.roots = {"v"}})), ElementsAre("v/wave/b.avi wave"));
  EXPECT_THAT(entries(read_dataset("s", {.split = 2})), ElementsAre("s/wave/a.avi wave"));
  EXPECT_THAT(entries(read_dataset("s/wave_test_split1.txt", {.subset = Subset::train})),
              ElementsAre("s/wave/a.avi wave"));
}

TEST_F(Datasets, ClassListsComeInThreeForms) {
  for (const char* text : {"sit up\nroom 1", "2 room 1\r\n1 sit up\r\n", "sit up,0\n\nroom 1,1\n"}) {
    write_file("classes.txt", text);
    EXPECT_THAT(read_class_list("classes.txt").names, ElementsAre("sit up", "room 1")) << text;
  }
}

TEST_F(Datasets, TheBenchmarksFileNamesImplyGroups) {
  const Dataset dataset = from_text(
      "a/v_Up_g08_c01.avi\na/v_Up_g08_c02.avi\na/v_Up_g09_c01.avi\nb/Film_run_f_cm_np1_ba_med_1.avi\nb/"
      "Film_run_u_nm_np2_fr_goo_7.avi");
  std::vector<std::string> groups;
  groups.reserve(dataset.videos.size());
  for (const Video& video : dataset.videos) groups.push_back(video.group);
  EXPECT_THAT(groups, ElementsAre("v_Up_g08", "v_Up_g08", "v_Up_g09", "Film_run", "Film_run"));
}

TEST(HoldOut, NeverSplitsAGroupOrEmptiesAClass) {
  for (int seed = 0; seed < 200; ++seed) {
    Random random(seed);
    Dataset dataset{.classes = {"0", "1", "2"}};
    const int groups = 1 + random.below(20);
    for (int i = 3 + random.below(60); i > 0; --i) {
      dataset.videos.push_back(
          {.label = std::to_string(i % 3), .group = std::to_string(random.below(groups))});
    }
    const auto [training, validation] = hold_out(dataset, 0.25, seed);
    ASSERT_EQ(training.videos.size() + validation.videos.size(), dataset.videos.size());
    ASSERT_THAT(training.class_sizes(), ::testing::Each(::testing::Gt(0)));
    for (const Video& video : validation.videos)
      ASSERT_EQ(std::ranges::count(training.videos, video.group, &Video::group), 0);
  }
}

TEST(HoldOut, TakesItsShareOfEveryClass) {
  Dataset dataset{.classes = {"large", "small"}};
  for (int i = 0; i < 52; ++i)
    dataset.videos.push_back({.label = i < 50 ? "large" : "small", .group = std::to_string(i)});
  EXPECT_THAT(hold_out(dataset, 0.2, 0).validation.class_sizes(), ElementsAre(10, 1));
  EXPECT_TRUE(hold_out(dataset, 0, 0).validation.videos.empty());
}

TEST(OfficialLists, GiveThePublishedCountsAndOurClassNames) {
  EVACT_NEEDS_SHARED();
  const fs::path lists = shared_dir / "data/lists";
  const auto ours = [](const char* name) { return read_class_list(source_dir / "data_lists" / name).names; };
  for (const auto& [list, videos, classes] :
       {std::tuple{"ucfTrainTestlist/trainlist01.txt", 9537U, "ucf101_classes.txt"},
        {"ucfTrainTestlist/testlist01.txt", 3783U, "ucf101_classes.txt"},
        {"testTrainMulti_7030_splits", 1530U, "hmdb51_classes.txt"}}) {
    const Dataset dataset = read_dataset(lists / list);
    EXPECT_EQ(dataset.videos.size(), videos);
    EXPECT_EQ(dataset.classes, ours(classes));
  }
  EXPECT_EQ(read_class_list(lists / "ucfTrainTestlist/classInd.txt").names, ours("ucf101_classes.txt"));
  EXPECT_EQ(read_class_list(lists / "mit/category_momentsv2.txt").names, ours("mit_v2_classes.txt"));
  Dataset hmdb = read_dataset(lists / "testTrainMulti_7030_splits");
  hmdb.exclude(ours("hmdb51_overlap_psl.txt"));
  EXPECT_EQ(hmdb.videos.size(), 1290U);
}

}  // namespace
}  // namespace evact::test
