#include <set>

#include "evact/comparison/experiment.h"
#include "evact/core/text.h"
#include "evact/openset/scores.h"
#include "tiny.h"

namespace evact::test {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;

/// By protocol and method.
std::map<std::string, json> rows_of(const std::string& arguments) {
  const Output output = run_evact(arguments + " --json");
  EXPECT_THAT(output, succeeded());
  std::map<std::string, json> rows;
  for (const std::string_view line : split_lines(trim(output.out))) {
    const json row = json::parse(line);
    rows[row["protocol"].get<std::string>() + " " + row["method"].get<std::string>()] = row;
  }
  return rows;
}

std::vector<double> uncertainties(const fs::path& path) {
  std::vector<double> values;
  for (const Score& score : read_scores(path)) values.push_back(score.uncertainty);
  return values;
}

int64_t count_entries(const fs::path& folder) { return std::distance(fs::directory_iterator(folder), {}); }

class Comparing : public WithTinyData {
 protected:
  void SetUp() override {
    WithTinyData::SetUp();
    write_two_classes("test", 3);
    write_moving_classes("others", {"right"}, 3);
  }

  const std::string compare_ = "compare data --known test --unknown others --config tiny.json --out out ";
};

TEST_F(Comparing, MethodsShareRunsAndGetTheScoresOfTrainAndEval) {
  const auto rows = rows_of(compare_ + "--methods dear,softmax,knn,ensemble --seeds 2 --set train.seed=5");
  // For each seed: DEAR's, the softmax that KNN and the ensemble share, and four more members.
  EXPECT_EQ(count_entries("out/runs"), 12);
  for (const std::string method : {"dear", "knn", "ensemble"}) {
    ASSERT_THAT(train("--out run --overwrite --seed 6 --method " + method), succeeded());
    ASSERT_THAT(run_evact("eval run --known test --unknown others --out eval --overwrite"), succeeded());
    EXPECT_THAT(uncertainties("out/scores/test/" + method + "-6.csv"),
                ::testing::Pointwise(::testing::DoubleNear(1e-5), uncertainties("eval/scores.csv")))
        << method;
  }
  const json& knn = rows.at("test knn");
  const double mean = (json_of("score out/scores/test/knn-5.csv")["auroc"].get<double>() +
                       json_of("score out/scores/test/knn-6.csv")["auroc"].get<double>()) /
                      2;
  EXPECT_DOUBLE_EQ(knn["auroc"], mean);
  EXPECT_DOUBLE_EQ(knn["auroc_minus_dear"], mean - rows.at("test dear")["auroc"].get<double>());
  EXPECT_EQ(knn["closed_set_accuracy_minus_softmax"], 0);
  EXPECT_EQ(rows.at("test ensemble")["backbones"], 5);
}

TEST_F(Comparing, ItResumesAfterAKillAndRedoesOnlyWhatHasChanged) {
  const std::string arguments = compare_ + "--methods softmax,dear --seeds 2 ";
  ASSERT_THAT(run_evact(arguments), succeeded());
  EXPECT_THAT(run_evact(arguments), ended_with(1, "--resume"));
  fs::rename("out", "whole");

  shell(std::format(
      "{} {} & until [ -e out/scores/test/softmax-0.json ]; do sleep 0.01; done; kill -9 $!; wait",
      EVACT_PROGRAM, arguments));
  const auto written = fs::last_write_time("out/scores/test/softmax-0.csv");
  ASSERT_THAT(run_evact(arguments + "--resume"), succeeded());
  EXPECT_EQ(fs::last_write_time("out/scores/test/softmax-0.csv"), written);
  for (const std::string name : {"dear-0", "softmax-1", "dear-1"})
    EXPECT_EQ(bytes_of_file("out/scores/test/" + name + ".csv"),
              bytes_of_file("whole/scores/test/" + name + ".csv"));

  fs::remove("others/right/0.mp4");
  EXPECT_EQ(rows_of(arguments + "--resume").at("test dear")["unknown_videos"], 2);
  EXPECT_EQ(count_entries("out/runs"), 4);
}

TEST_F(Comparing, AModelThatIsGivenTriesScoresAndNothingElse) {
  ASSERT_THAT(train("--out run"), succeeded());
  const std::string arguments = "compare data --known test --unknown others --model run --out out ";
  EXPECT_THAT(run_evact(arguments + "--methods psl"), ended_with(2, "trained in another way"));
  const auto rows = rows_of(arguments + "--methods default,energy,vim");
  EXPECT_EQ(rows.at("test default")["auroc"],
            json_of("eval run --known test --unknown others --out eval")["auroc"]);
  EXPECT_FALSE(fs::exists("out/runs"));
}

TEST_F(Comparing, NoTestVideoIsLearnedFrom) {
  EXPECT_THAT(run_evact("compare data --known data --config tiny.json --out out"),
              ended_with(1, "both trained on and tested"));
  EXPECT_THAT(run_evact(compare_ + "--negatives others --methods prior-network"),
              ended_with(2, "3 negatives are test videos too"));

  ASSERT_THAT(run_evact("compare data --validate --config tiny.json --methods softmax --seeds 1 --out out"),
              succeeded());
  std::set<std::string> videos;
  for (const Score& score : read_scores("out/scores/test/softmax-0.csv"))
    EXPECT_TRUE(videos.insert(score.video).second) << score.video;

  write_moving_classes("held/", {"down"}, 2);
  fs::rename("held/down", "held/dark");
  ASSERT_THAT(train("--out run --val held"), succeeded());
  EXPECT_THAT(run_evact("compare data --known test --model run --out given"),
              ended_with(1, "the model was trained on the videos"));
}

TEST_F(Comparing, FootageOfTheSameNamesIsNotTakenForTheSame) {
  for (const auto& [folder, shown] : {std::pair("first", "bright"), {"second", "dark"}}) {
    fs::create_directories(std::format("{}/bright/clip", folder));
    ffmpeg(std::format("-i test/{}/0.mp4 {}/bright/clip/%03d.bmp", shown, folder));
  }
  write_file("two.json",
             R"({"base": "tiny.json", "compare": {"seeds": 1, "methods": ["softmax"], "protocols": [
      {"name": "a", "train": "data", "known": "first"}, {"name": "b", "train": "data", "known": "second"}]}})");
  const std::string arguments = "compare . --config two.json --out out --resume";
  ASSERT_THAT(run_evact(arguments), succeeded());
  const std::vector<double> second = uncertainties("out/scores/b/softmax-0.csv");
  EXPECT_NE(uncertainties("out/scores/a/softmax-0.csv"), second);
  fs::copy("second", "first", fs::copy_options::recursive | fs::copy_options::overwrite_existing);
  ASSERT_THAT(run_evact(arguments), succeeded());
  EXPECT_EQ(uncertainties("out/scores/a/softmax-0.csv"), second);
}

using ComparingFrozen = WithFrozenEncoder;

TEST_F(ComparingFrozen, AnExperimentHasFamiliesShotsAndDistortions) {
  write_moving_classes("data", {"left", "up"}, 8);
  write_moving_classes("test", {"right", "down", "left", "up"}, 3, 100);
  write_file(
      "experiment.json",
      R"({"base": "frozen.json", "head.folds": 2, "compare": {"seeds": 1, "methods": ["default", "<b>=x"],
      "define": {"<b>=x": {"base": "energy"}}, "protocols": [
        {"name": "A", "family": "near", "hold_out": ["up"]}, {"name": "../B", "family": "near", "hold_out": ["left"]},
        {"name": "noisy", "hold_out": ["up"], "noise": 60, "blur": 2, "quality": 5}]}})");
  const auto rows = rows_of("compare data --known test --config experiment.json --out out --shots 5");
  EXPECT_DOUBLE_EQ(
      rows.at("near default")["aurc"],
      (rows.at("A default")["aurc"].get<double>() + rows.at("../B default")["aurc"].get<double>()) / 2);
  EXPECT_EQ(rows.at("A default")["unknown_videos"], 3);
  EXPECT_GT(rows.at("noisy default")["known_uncertainty"], rows.at("A default")["known_uncertainty"]);
  EXPECT_EQ(std::ranges::count(read_scores("out/scores/a/default-0.csv"), Role::calibration, &Score::split),
            15);
  EXPECT_EQ(count_entries("out/scores"), 3);
  EXPECT_THAT(read_text("out/report.html"),
              ::testing::AllOf(HasSubstr("&lt;b&gt;=x"), ::testing::Not(HasSubstr("<b>"))));
}

TEST_F(ComparingFrozen, ValidationReadsNoTestVideoAndTrainsOnNoneThatItScores) {
  write_moving_classes("data", {"up"}, 8);
  const auto row = rows_of(
                       "compare data --hold-out up --validate --config frozen.json --methods "
                       "default --seeds 1 --out out")
                       .at("test default");
  EXPECT_EQ(row["unknown_videos"], 8);
  EXPECT_EQ(row["known_videos"].get<double>() +
                static_cast<double>(std::ranges::count(read_scores("out/scores/test/default-0.csv"),
                                                       Role::calibration, &Score::split)),
            16);
}

TEST(Experiments, EveryBuiltInOneLoadsWithAllOfItsMethods) {
  int count = 0;
  for (const fs::path& path : fs::directory_iterator(source_dir / "configs/experiments")) {
    Experiment experiment = load_experiment(path.stem());
    EXPECT_FALSE(choose_methods(experiment, {}, true).empty()) << path;
    for (const auto& [backbone, methods] : experiment.published) {
      Experiment other = load_experiment(path.stem(), "dear-" + backbone);
      other.methods.clear();
      for (const auto& [name, figures] : methods) other.methods.push_back(name);
      EXPECT_EQ(choose_methods(other, {}, false).size(), methods.size());
    }
    ++count;
  }
  EXPECT_GE(count, 7);
}

TEST_F(Comparing, MistakesInAnExperimentAreNamed) {
  for (const auto& [text, message] :
       {std::pair(R"({"seed": 2})", "did you mean 'seeds'"),
        {R"({"protocols": [{"name": "a", "noise": -1}]})", "from 0 to 255"},
        {R"({"methods": "knn"})", "wrong form"},
        {R"({"metrics": ["auc"]})", "no metric 'auc'"},
        {R"({"protocols": [{"name": "a", "hold_out": ["drak"]}]})", "did you mean 'dark'"},
        {R"({"define": {"x": {"base": 3}}, "methods": ["x"]})", "the method x"},
        {R"({"define": {"x": {"base": "x"}}, "methods": ["x"]})", "never ends"}}) {
    write_file("bad.json", std::format(R"({{"base": "tiny.json", "compare": {}}})", text));
    EXPECT_THAT(run_evact("compare data --known test --config bad.json --out out"), ended_with(1, message));
  }
}

TEST_F(Comparing, TheNamedProtocolsFindTheOfficialListsAndCountWhatThePapersCount) {
  const auto place = [](const fs::path& from, const fs::path& to) {
    fs::create_directories(to.parent_path());
    fs::copy(from, to);
  };
  std::array<std::string, 3> lists;
  for (int i = 0; i < 7; ++i) {
    for (const auto& [number, from, name] : {std::tuple(1, "bright", "Fencing"), {2, "dark", "PullUps"}}) {
      const std::string path = std::format("{0}/v_{0}_g0{1}_c01.avi", name, i);
      place(std::format("data/{}/{}.mp4", from, i), "ucf/UCF-101/" + path);
      lists[i < 5 ? 0 : 1] += i < 5 ? std::format("{} {}\r\n", path, number) : path + "\r\n";
    }
  }
  write_file("lists/ucfTrainTestlist/trainlist01.txt", lists[0]);
  write_file("lists/ucfTrainTestlist/testlist01.txt", lists[1]);
  for (const std::string name : {"fencing", "pullup", "wave"}) {
    place("others/right/0.mp4", "hmdb/org/" + name + "/a.avi");
    write_file("hmdb/splits/" + name + "_test_split1.txt", "a.avi 2 \nb.avi 1 \n");
  }
  for (int i = 0; i < 20; ++i) {
    place(std::format("others/right/{}.mp4", i % 3), std::format("mit/validation/waving/{}.mp4", i));
    lists[2] += std::format("waving/{}.mp4,waving,3,0\n", i);
  }
  write_file("mit/validationSet.csv", lists[2]);

  const std::string options =
      " --ucf101 ucf lists --hmdb51 hmdb --mit mit --config tiny.json --set threshold.fit_on=training --set "
      "train.validation_share=0";
  const auto dear = rows_of("protocol dear --out dear --methods dear,openmax-vote" + options);
  EXPECT_EQ(dear.at("HMDB-51 dear")["unknown_videos"], 3);
  EXPECT_EQ(dear.at("HMDB-51 dear")["counted_overlap"], "fencing, pullup");
  EXPECT_DOUBLE_EQ(dear.at("MiT-v2 dear")["published_open_macro_f1"], 0.6998);
  EXPECT_EQ(dear.at("MiT-v2 openmax-vote")["threshold"], 0);
  EXPECT_EQ(std::ranges::count(read_scores("dear/scores/mit-v2/dear-0.csv"), Role::train, &Score::split), 10);
  const auto psl = rows_of("protocol psl --out psl" + options);
  EXPECT_EQ(psl.at("HMDB-51 psl")["unknown_videos"], 2);
  EXPECT_EQ(psl.at("HMDB-51 psl")["known_videos"], 4);
  EXPECT_EQ(psl.at("MiT-v2 psl")["aupr"],
            json_of("score psl/scores/mit-v2/psl-0.csv --unknown-parts 10")["aupr"]);
  EXPECT_THAT(run_evact("protocol dear --ucf101 ucf --mit mit --out none"),
              ended_with(1, "no trainlist01.txt"));
}

TEST_F(Comparing, KineticsListsAreReadInEachLayout) {
  write_file("val.csv",
             "label,youtube_id,time_start,time_end,split,is_cc\nwriting,-abc,7,17,val,0\ndriving "
             "car,xyz,0,10,val,0\n");
  for (const auto& [first, second] :
       {std::pair("writing/", "driving car/"), {"writing/", "driving_car/"}, {"", ""}}) {
    fs::remove_all("val");
    write_file(std::format("val/{}-abc_000007_000017.mp4", first), "");
    write_file(std::format("val/{}xyz_000000_000010.mp4", second), "");
    const json listed = json_of("probe val.csv --list-only");
    EXPECT_EQ(listed["missing"], 0) << second;
    EXPECT_EQ(listed["classes"]["driving car"], 1);
  }
}

TEST(Mimetics, TheRealListsHaveTheExperimentsClasses) {
  EVACT_NEEDS_SHARED();
  const Dataset mimetics = read_dataset(shared_dir / "data/lists/mimetics/mimetics_v1.0.csv");
  EXPECT_EQ(mimetics.videos.size(), 713);
  const ClassIndex kinetics(read_class_list(shared_dir / "data/lists/kinetics/label_map_k400.txt").names);
  for (const std::string& name : load_experiment("mimetics").classes)
    EXPECT_TRUE(ClassIndex(mimetics.classes).find(name) && kinetics.find(name)) << name;
}

}  // namespace
}  // namespace evact::test
