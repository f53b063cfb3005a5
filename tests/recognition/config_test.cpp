#include "evact/recognition/config.h"

#include "evact/recognition/model.h"
#include "support/golden.h"

namespace evact::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using Configs = InFolder;

Config with(const std::string& setting, const std::string& base = "quick") {
  Config config = load_config(base);
  apply_setting(config, setting);
  validate(config);
  return config;
}

TEST_F(Configs, BuiltInOnesAreValidAndSurviveARoundTrip) {
  for (const char* name : {"default", "quick", "demo", "dear-i3d", "dear-slowfast"}) {
    const Config config = load_config(name);
    validate(config);
    write_file("copy.json", to_json(config).dump());
    EXPECT_THAT(differing_keys(config, load_config("copy.json")), IsEmpty()) << name;
  }
}

TEST_F(Configs, TheDemoUsesTheMethodAsThePaperDescribesIt) {
  const Config config = load_config("demo");
  EXPECT_TRUE(config.debias.enabled && config.debias.shuffled_branch && config.debias.frame_branch);
  EXPECT_EQ(config.debias.temporal_kernel, 3);
  EXPECT_EQ(config.objective.hsic_form, HsicForm::paper);
  EXPECT_EQ(config.objective.euc, Euc::paper);
  EXPECT_EQ(config.threshold_source, ThresholdSource::held_out);
}

TEST_F(Configs, AFileChangesOnlyWhatItNames) {
  write_file("sub/base.json",
             "\xEF\xBB\xBF// a comment\r\n{\"Train\": {\"batch\": 4}, \"loss.type\": \"MSE\"}");
  write_file("sub/top.json", R"({"base": "base.json", "head.folds": 3})");
  EXPECT_THAT(differing_keys(load_config("default"), load_config("sub/top.json")),
              ElementsAre("loss.type", "head.folds", "train.batch"));
  write_file("loop.json", R"({"base": "loop.json"})");
  EXPECT_ERROR(load_config("loop.json"), "never ends");
  write_file("broken.json", "{\n\"a\": }");
  EXPECT_ERROR(load_config("broken.json"), "line 2");
  EXPECT_ERROR(load_config("quik"), "the built-in configs are");
}

TEST_F(Configs, AMistypedKeySuggestsTheRightOne) {
  EXPECT_ERROR(with("train.epohcs=3"), "did you mean 'train.epochs'");
  EXPECT_ERROR(with("epochs=3"), "did you mean 'train.epochs'");
  EXPECT_ERROR(with("bacth=3"), "did you mean 'train.batch'");
  EXPECT_ERROR(with("optimizer.rate=3"), "did you mean 'optimiser.rate'");
  EXPECT_ERROR(with("train.momentum=3"), "did you mean 'optimiser.momentum'");
}

TEST_F(Configs, AWrongValueSaysWhatIsNeeded) {
  EXPECT_ERROR(with("loss.evidence=expo"), "one of exp, relu, softplus");
  EXPECT_ERROR(with("train.batch=2.5"), "a whole number from 1 to 4096");
  EXPECT_ERROR(with("network.depths=[1,2]"), "a list of 4");
  EXPECT_ERROR(with("ced.enabled=maybe"), "true or false");
  EXPECT_ERROR(with("input.clip_length=1"), "too short");
  EXPECT_ERROR(with("views.open_set.size=500"), "at most input.short_side");
  EXPECT_ERROR(with("train.epochs=60", "dear-slowfast"), "raise schedule.epochs");
  EXPECT_ERROR(with("network.backbone=vit"), "start from --config default");
  EXPECT_ERROR(with("network.backbone=i3d", "default"), "start from --config quick");
}

TEST_F(Configs, TheManualListsEveryKey) {
  const std::string manual = read_text(source_dir / "docs/configs.md");
  const nlohmann::ordered_json keys = to_json(Config{});
  for (const auto& [section, values] : keys.items()) {
    for (const auto& [name, value] : values.items()) {
      const std::string key = values.is_object() ? std::format("{}.{}", section, name) : section;
      EXPECT_NE(manual.find('`' + key), std::string::npos) << key;
    }
  }
}

using Models = InFolder;

Model small_model() {
  Model model{with("network.head=linear", "demo"), {"a", "é <b>"}};
  model.weights = filled_weights(model.graph());
  model.thresholds = {{Precision::fp32, {}, 0.1 + 0.2}, {Precision::fp32, 1, 0.5}, {Precision::fp32, 4, 0.4}};
  return model;
}

TEST_F(Models, SurviveARoundTripWithoutTheSecretsOfAUrl) {
  Model model = small_model();
  model.config.init = "https://name:secret@host.example/w.pth?token=secret#sha256=ab";
  save_model(model, "run/model.safetensors");
  const Model loaded = load_model("run");
  EXPECT_EQ(loaded.classes, model.classes);
  EXPECT_EQ(loaded.config.init, "https://host.example/w.pth#sha256=ab");
  EXPECT_EQ(loaded.threshold(Precision::fp32).value, 0.1 + 0.2);
  for (const auto& [name, tensor] : model.weights)
    EXPECT_EQ(largest_difference(tensor, loaded.weights.at(name)), 0);
}

TEST_F(Models, TheNearestWindowOfTheSamePrecisionGivesTheThreshold) {
  const Model model = small_model();
  EXPECT_EQ(model.threshold(Precision::fp32, 1.5).value, 0.5);
  EXPECT_EQ(model.threshold(Precision::fp32, 3).value, 0.4);
  EXPECT_ERROR(model.threshold(Precision::bf16), "evact calibrate");
  EXPECT_EQ(model.best_precision(), Precision::fp32);
}

TEST_F(Models, OtherFilesAreNamedForWhatTheyAre) {
  EXPECT_ERROR(load_model(golden_dir / "checkpoints/zip.pth"), "evact import");
  save_model(small_model(), "model");
  TensorFile file = read_tensor_file("model");
  file.metadata["format_version"] = "999";
  write_safetensors("model", file);
  EXPECT_ERROR(load_model("model"), "upgrade evact");
}

}  // namespace
}  // namespace evact::test
