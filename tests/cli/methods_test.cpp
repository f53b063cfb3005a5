#include "evact/recognition/methods.h"

#include <cmath>

#include "evact/core/text.h"
#include "evact/recognition/model.h"
#include "tiny.h"

namespace evact::test {
namespace {

using nlohmann::json;

std::vector<std::string> classifying_methods() {
  std::vector<std::string> names;
  for (const auto& [name, keys] : built_in_methods().items()) {
    if (name != "regression") names.push_back(name);
  }
  return names;
}

std::string test_name(const ::testing::TestParamInfo<std::string>& each) { return name_key(each.param); }

class EveryMethod : public WithFrozenEncoder, public ::testing::WithParamInterface<std::string> {};

TEST_P(EveryMethod, LearnsOnAFrozenBackboneAndGivesAStreamTheScoreOfAFile) {
  const Method method = apply_method(load_config("frozen.json"), GetParam());
  const bool needs_negatives = method.config.objective.loss->needs_negatives;
  write_moving_square("new.mp4", "down", 50);
  write_moving_classes("outliers", {"still"}, needs_negatives ? 3 : 0);
  ASSERT_THAT(train("--out run --set head.folds=2 --method " + GetParam() +
                    (needs_negatives ? " --negatives outliers" : "")),
              succeeded());
  const json file = json_of("predict run new.mp4");
  EXPECT_EQ(file["best_guess"], "down");
  const json stream = json_of("predict run new.mp4 --timeline");
  EXPECT_NEAR(stream["uncertainty"], file["uncertainty"],
              0.05 * std::abs(file["uncertainty"].get<double>()) + 1e-3);
  const std::set<std::string_view> decomposing{"mc_dropout", "bayes", "ensemble", "attenuation", "ddu"};
  const bool has_parts =
      method.config.objective.loss->is_evidential || decomposing.contains(method.config.score.kind.name());
  EXPECT_EQ(file.contains("epistemic_uncertainty"), has_parts);
  EXPECT_EQ(stream.contains("aleatoric_uncertainty"), has_parts);
}

INSTANTIATE_TEST_SUITE_P(Methods, EveryMethod, ::testing::ValuesIn(classifying_methods()), test_name);

class FineTuned : public WithTinyData, public ::testing::WithParamInterface<std::string> {};

TEST_P(FineTuned, ResumesBitForBitAndIsEvaluated) {
  const std::string method = " --set network.members=" + std::string(GetParam() == "ensemble" ? "2" : "1") +
                             " --method " + GetParam();
  ASSERT_THAT(train("--out whole" + method), succeeded());
  ASSERT_THAT(train("--out parts --epochs 1" + method), succeeded());
  ASSERT_THAT(run_evact("train data --out parts --epochs 2 --resume"), succeeded());
  EXPECT_EQ(bytes_of_file("parts/model.safetensors"), bytes_of_file("whole/model.safetensors"));
  write_moving_classes("others", {"right"}, 2);
  EXPECT_EQ(json_of("eval whole --known data --unknown others --out results")["unknown_videos"], 2);
  EXPECT_THAT(run_evact("enroll whole others --out more"), succeeded());
  EXPECT_EQ(json_of("predict more others/right/0.mp4")["best_guess"], "right");
}

INSTANTIATE_TEST_SUITE_P(Methods, FineTuned,
                         ::testing::Values("attenuation", "bnn", "ensemble", "ddu", "rpl", "psl", "nnguide"),
                         test_name);

using Methods = WithTinyData;

TEST_F(Methods, TsmAndTpnTrainAndLabelAStream) {
  for (const std::string backbone : {"tsm", "tpn"}) {
    ASSERT_THAT(
        train("--out run --overwrite --epochs 15 --set network.width=8 --set network.backbone=" + backbone),
        succeeded());
    EXPECT_EQ(json_of("predict run data/dark/0.mp4")["best_guess"], "dark") << backbone;
    const std::string windows = run_evact("predict run data/bright/0.mp4 --timeline --json").out;
    EXPECT_EQ(json::parse(split_lines(windows).front())["best_guess"], "bright") << backbone;
    EXPECT_THAT(run_evact("explain run data/bright/0.mp4 --out why.mp4 --overwrite"), succeeded());
  }
}

TEST_F(Methods, MotionPoolingTellsMovementFromStillnessOnEveryRunner) {
  write_moving_classes("moves", {"right", "down"}, 8);
  write_moving_square("still.mp4", "still", 50);
  ASSERT_THAT(run_evact("train moves --config tiny.json --out run --set network.head=distance --set "
                        "network.pooling=motion"),
              succeeded());
  EXPECT_TRUE(json_of("predict run still.mp4")["label"].is_null());
  EXPECT_THAT(run_evact("explain run still.mp4 --out why.mp4"), succeeded());
  // The backbone runs twice with one set of weights, whose batch norms must be folded once.
  write_npy("clip.npy", random_tensor({1, 3, 8, 32, 32}, 0));
  const std::string forward = "forward run clip.npy --precision fp32 --runner ";
  const double expected = json_of(forward + "autograd")["logits"][0][0];
  EXPECT_NEAR(json_of(forward + "engine")["logits"][0][0], expected, 1e-3 * (1 + std::abs(expected)));
}

TEST_F(Methods, KeysThatDoNotGoTogetherAreRefusedBeforeTraining) {
  EXPECT_THAT(train("--out run --method sofmax"), ended_with(2, "did you mean 'softmax'"));
  EXPECT_THAT(train("--out run --set loss.type=prototype"),
              ended_with(1, "goes with network.head=prototype"));
  EXPECT_THAT(train("--out run --set score.type=ensemble"), ended_with(1, "goes with network.head=ensemble"));
  EXPECT_THAT(train("--out run --method prior-network"), ended_with(2, "--negatives"));
  EXPECT_THAT(train("--out run --method regression"), ended_with(1, "columns video and value"));
  EXPECT_FALSE(fs::exists("run/checkpoint.safetensors"));
}

/// Lists of the tiny videos, in which a bright one is worth 1000 and a dark one 200.
class Values : public WithTinyData {
 protected:
  static void write_list(const std::string& header, const std::string& row) {
    std::string list = header;
    for (int i = 0; i < 7; ++i) {
      for (const auto& [name, value] : {std::pair("bright", 1000), {"dark", 200}})
        list += std::vformat(row, std::make_format_args(name, i, value));
    }
    write_file("values.csv", list);
  }
};

TEST_F(Values, ACsvOfValuesTrainsARegression) {
  write_list("Scores\r\nVideo;Value\r\n", "data/{}/{}.mp4;{},0\r\n");
  write_file(
      "frozen.json",
      R"({"init.weights": "none", "input.side_multiple": 8, "views.open_set.size": 64, "head": {"folds": 3, "scene_weight": 1},
      "network": {"width": 32, "layers": 1, "heads": 2, "patch": 8, "position_grid": 4}})");
  for (const char* config : {"frozen.json", "tiny.json --epochs 40 --set optimiser.rate=0.01"}) {
    ASSERT_THAT(run_evact(std::string("train values.csv --out run --overwrite --config ") + config),
                succeeded());
    const json bright = json_of("predict run data/bright/0.mp4");
    EXPECT_NEAR(bright["value"], 1000, 200) << config;
    EXPECT_LT(bright["interval"][0], bright["value"]);
    EXPECT_GT(bright["epistemic_uncertainty"], 0);
    EXPECT_LT(json_of("eval run --known values.csv --out results --overwrite")["mean_absolute_error"], 200)
        << config;
  }
  for (const char* command :
       {"predict run data/dark/0.mp4 --timeline", "export run --onnx x.onnx", "enroll run data --out x"})
    EXPECT_THAT(run_evact(command), ended_with(1, "gives a number"));
}

TEST_F(Values, BesideLabelsTheyAreUsedOnlyWhenAsked) {
  write_list("video,label,value\n", "data/{0}/{1}.mp4,{0},{2}\n");
  EXPECT_THAT(run_evact("train values.csv --config tiny.json --out classes"),
              ended_with(0, "--method regression"));
  EXPECT_EQ(load_model("classes").classes.size(), 2);
  ASSERT_THAT(run_evact("train values.csv --config tiny.json --out values --method regression"), succeeded());
  EXPECT_TRUE(load_model("values").config.is_regression());
}

}  // namespace
}  // namespace evact::test
