// Training with a frozen backbone, on data as people have it.

#include "cli/tiny.h"
#include "evact/core/csv.h"
#include "evact/core/text.h"
#include "evact/recognition/model.h"

namespace evact::test {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;
using ::testing::Not;
using Default = WithFrozenEncoder;

TEST_F(Default, SaysWhatToExpectAndRejectsBlackFrozenAndNoiseClips) {
  const Output output = train("--out run");
  ASSERT_THAT(output, succeeded());
  EXPECT_THAT(output.out, HasSubstr("from 16 that were held out"));
  EXPECT_THAT(output.out, HasSubstr("Accuracy        100.0%  (80.6 to 100.0%)"));
  write_moving_square("frozen.mp4", "still", 0);
  ffmpeg("-f lavfi -i color=black:s=96x72:d=1 black.mp4");
  ffmpeg("-f lavfi -i 'color=gray:s=96x72:d=1,noise=alls=100:allf=t' noise.mp4");
  for (const std::string name : {"frozen", "black", "noise"})
    EXPECT_EQ(json_of("predict run " + name + ".mp4")["label"], nullptr) << name;
}

TEST_F(Default, TheFrameRateDoesNotChangeTheAnswer) {
  ASSERT_THAT(train("--out run"), succeeded());
  std::vector<double> scores;
  for (const int rate : {15, 30, 60}) {
    write_moving_square("new.mp4", "down", 50, rate);
    const json answer = json_of("predict run new.mp4");
    EXPECT_EQ(answer["best_guess"], "down");
    scores.push_back(std::log(answer["uncertainty"].get<double>()));
  }
  EXPECT_LT(std::ranges::max(scores) - std::ranges::min(scores), 0.3);
  write_moving_square("short.mp4", "down", 50, 30, 0.6);
  EXPECT_EQ(json_of("predict run short.mp4")["best_guess"], "down");
}

TEST_F(Default, TellsAClipFromItsReverse) {
  write_moving_classes("ways", {"right", "left"}, 5);
  write_moving_classes("new", {"right", "left"}, 5, 50);
  ASSERT_THAT(train("--out run", "ways"), succeeded());
  EXPECT_EQ(json_of("eval run --known new --unknown data/down --out results")["closed_set_accuracy"], 1);
}

TEST_F(Default, LearnsFromPartsOfOneLongRecording) {
  write_moving_square("right.mp4", "right", 0, 25, 6);
  write_moving_square("down.mp4", "down", 0, 25, 6);
  ffmpeg("-i right.mp4 -i down.mp4 -filter_complex concat,noise=alls=6:allf=t long.mp4");
  std::string list = "video,label,start,end\n";
  for (int second = 0; second < 12; ++second)
    list += std::format("long.mp4,{},{},{}\n", second < 6 ? "right" : "down", second, second + 1);
  write_file("parts.csv", list);
  EXPECT_THAT(train("--out parts", "parts.csv"), ended_with(0, "comes from one recording"));
  EXPECT_EQ(json_of("predict parts right.mp4")["best_guess"], "right");

  write_file("whole.csv", "video,label\nright.mp4,right\ndown.mp4,down\n");
  EXPECT_THAT(train("--out whole", "whole.csv").out, HasSubstr("from 6 that were held out"));
  write_file("tiny.csv", "video,label\ndata/right/0.mp4,right\ndata/down/0.mp4,down\n");
  EXPECT_THAT(train("--out tiny", "tiny.csv"), ended_with(1, "a class needs two videos"));
}

TEST_F(Default, CopiesAndGroupsNeverLieOnBothSidesOfAFold) {
  ASSERT_THAT(train("--out clean"), succeeded());
  for (const char* name : {"a", "b", "c"})
    fs::copy("data/right/0.mp4", std::format("data/right/{}.mp4", name));
  EXPECT_THAT(train("--out copies"), ended_with(0, "3 videos are copies"));
  EXPECT_EQ(load_model("copies").thresholds[0].value, load_model("clean").thresholds[0].value);

  ffmpeg("-i data/down/0.mp4 -vf scale=192:144 data/down/large.mp4");
  EXPECT_THAT(train("--out scaled"), ended_with(0, "1 videos look like copies"));
  const std::vector<Example> examples = load_model("scaled").examples;
  EXPECT_EQ(examples.at(0).group, examples.at(8).group);
  fs::copy("data", "again", fs::copy_options::recursive);
  EXPECT_THAT(train("--out leak --val again"), ended_with(1, "again: every validation video is a copy"));

  std::string list = "video,label,group\n";
  for (int i = 0; i < 16; ++i)
    list += std::format("data/{0}/{1}.mp4,{0},person {2}\n", i < 8 ? "right" : "down", i % 8, i % 2);
  write_file("people.csv", list);
  EXPECT_THAT(train("--out people", "people.csv").out, HasSubstr("Accuracy        100.0%  (34.2 to 100.0%)"));
}

TEST_F(Default, CalibrateNeverUsesTheTrainingVideos) {
  ASSERT_THAT(train("--out run"), succeeded());
  EXPECT_THAT(run_evact("calibrate run data --out new"), ended_with(1, "was trained on these videos"));
  EXPECT_THAT(run_evact("calibrate run --accept 0.5 --out half").out, HasSubstr("Known accepted   52.9%"));
  write_moving_classes("data", {"right", "down"}, 2, 50);
  const Output output = run_evact("calibrate run data --out new");
  EXPECT_THAT(output, ended_with(0, "16 videos that the model was trained on"));
  EXPECT_THAT(output.out, HasSubstr("from 4 that were held out"));
}

TEST_F(Default, NegativesComeOutUnknown) {
  write_moving_classes("others", {"left"}, 6);
  write_moving_square("new.mp4", "left", 50);
  const Output output = train("--out run --negatives others");
  EXPECT_THAT(output.out, HasSubstr("Of 6 negatives that were held out, 6 came out unknown"));
  EXPECT_EQ(json_of("predict run new.mp4")["label"], nullptr);
  write_file("empty.csv", "video,start,end\nnew.mp4,0,0.6\n");
  EXPECT_THAT(train("--out listed --negatives empty.csv"), ended_with(0, "1 negatives"));
  EXPECT_EQ(json_of("predict run empty.csv")["video"], "new.mp4#t=0,0.6");
  EXPECT_THAT(train("--out bad --negatives absent.mp4"), ended_with(1, "absent.mp4"));
}

TEST_F(Default, ResumesAndIsNotReplacedByAccident) {
  ASSERT_THAT(train("--out run"), succeeded());
  const std::string model = bytes_of_file("run/model.safetensors");
  EXPECT_THAT(train("--out run"), ended_with(1, "already holds a run"));
  write_file("tiny.csv", "video,label\ndata/right/0.mp4,right\ndata/down/0.mp4,down\n");
  EXPECT_THAT(train("--out run --overwrite", "tiny.csv"), ended_with(1, "no video can be held out"));
  EXPECT_THAT(run_evact("export run --onnx run/model.safetensors --overwrite"),
              ended_with(2, "the model itself"));
  EXPECT_TRUE(bytes_of_file("run/model.safetensors") == model);
  fs::remove("run/model.safetensors");
  EXPECT_THAT(run_evact("train data --out run --resume"), succeeded());
  EXPECT_TRUE(bytes_of_file("run/model.safetensors") == model);
  EXPECT_THAT(train("--out run --resume --epochs 40 --set optimiser.rate=1"),
              ended_with(0, "'optimiser.rate' has no effect"));
  EXPECT_EQ(load_model("run").config.head.epochs, 40);
}

TEST_F(Default, EmbeddingsHaveARowForEachLine) {
  ASSERT_THAT(train("--out run"), succeeded());
  write_file("broken.mp4", "x");
  const std::string predict =
      "predict run data/right/0.mp4 broken.mp4 data/down/0.mp4 data/right/1.mp4 --embeddings e.npy";
  EXPECT_EQ(split_lines(run_evact(predict).out).size(), 3U);
  const Tensor rows = read_npy("e.npy");
  ASSERT_EQ(rows.shape(), (Shape{3, 4 * 32 + 1}));
  const auto distance = [&](int other) {
    double squares = 0;
    for (int c = 0; c < rows.shape()[1]; ++c) squares += std::pow(rows.row(0)[c] - rows.row(other)[c], 2);
    return squares;
  };
  EXPECT_LT(distance(2), distance(1));
  EXPECT_THAT(run_evact(predict), ended_with(1, "--overwrite"));
}

TEST_F(Default, AClassNameStaysTextEverywhere) {
  for (const std::string name : {"<b>=1+1</b>", "=1+1", "</script>\"a,b\""}) {
    std::string list = "video,label\n";
    for (int i = 0; i < 8; ++i)
      list +=
          csv_line({std::format("data/right/{}.mp4", i), name}) + std::format("data/down/{}.mp4,down\n", i);
    write_file("named.csv", list);
    write_moving_classes("others", {"up"}, 1);
    ASSERT_THAT(train("--out run --overwrite", "named.csv"), succeeded());
    json_of("eval run --known run/training_videos.csv --unknown others --out results --overwrite");
    EXPECT_EQ(json_of("predict run data/right/0.mp4")["label"], name);
    EXPECT_EQ(read_scores("results/scores.csv").front().predicted, name);
    for (const char* file : {"results/scores.csv", "run/training_videos.csv"})
      EXPECT_THAT(read_text(file), Not(HasSubstr(",=")));
    if (name.starts_with('<')) {
      EXPECT_THAT(read_text("results/report.html"), Not(HasSubstr(name.substr(0, 10))));
    }
  }
}

TEST_F(Default, TheRealOneTellsPeopleWhoWalkFromThoseWhoWave) {
  EVACT_NEEDS_NETWORK();
  EVACT_NEEDS_SHARED();
  for (const std::string name :
       {"train/walk", "train/wave1", "train/jack", "test/walk", "test/wave1", "test/jack", "test/bend"}) {
    fs::create_directories(fs::path(name).parent_path());
    fs::create_directory_symlink(shared_dir / "data/weizmann" / name, name);
  }
  ASSERT_THAT(run_evact("train train --out run"), succeeded());
  const json metrics = json_of("eval run --known test --unknown test --out results");
  EXPECT_EQ(metrics["closed_set_accuracy"], 1);
  EXPECT_GT(metrics["auroc"], 0.9);
}

}  // namespace
}  // namespace evact::test
