#include "recognition/feature_cache.h"

#include "cli/tiny.h"

namespace evact::test {
namespace {

using Cache = WithFrozenEncoder;

int entries(const fs::path& folder = ".cache/evact/features") {
  return static_cast<int>(std::distance(fs::directory_iterator(folder), {}));
}

TEST_F(Cache, StaysWithinItsBoundAndDropsWhatWasUsedLongestAgo) {
  FeatureCache cache("small", 50'000);
  const Tensor features = random_tensor({1, 1000}, 0);
  cache.store("kept", features);
  for (int i = 0; i < 40; ++i) {
    cache.store(std::to_string(i), features);
    fs::last_write_time(std::format("small/{}.features", i),
                        fs::file_time_type::clock::now() - std::chrono::minutes(100 - i));
    ASSERT_LE(entries("small"), 12);
  }
  EXPECT_TRUE(cache.find("kept") && cache.find("39"));
  EXPECT_FALSE(cache.find("0"));
}

TEST_F(Cache, ADamagedEntryIsAMiss) {
  FeatureCache cache("small", 50'000);
  cache.store("a", random_tensor({1, 100}, 0));
  std::string bytes = bytes_of_file("small/a.features");
  write_file("small/b.features", bytes);
  write_file("small/c.features", bytes.substr(0, 100));
  bytes.back() ^= 1;
  write_file("small/a.features", bytes);
  for (const char* key : {"a", "b", "c"}) EXPECT_FALSE(cache.find(key)) << key;
}

TEST_F(Cache, IsKeyedByContentWeightsAndPreprocessing) {
  const std::string without_trial = " --set allow_bf16=false ";
  ASSERT_THAT(train("--out cold" + without_trial), succeeded());
  ASSERT_EQ(entries(), 16);
  fs::rename("data", "moved");
  ASSERT_THAT(train("--out warm" + without_trial, "moved"), succeeded());
  EXPECT_EQ(entries(), 16);
  EXPECT_TRUE(bytes_of_file("cold/model.safetensors") == bytes_of_file("warm/model.safetensors"));

  write_moving_square("moved/right/0.mp4", "right", 77);
  int expected = 17;
  for (const std::string change :
       {"", "--seed 1", "--set input.frame_rate=4", "--set views.open_set.size=56"}) {
    ASSERT_THAT(train("--out other --overwrite" + (without_trial + change), "moved"), succeeded());
    EXPECT_EQ(entries(), expected) << change;
    expected += 16;
  }
}

TEST_F(Cache, OneThatCannotBeWrittenCostsOnlyAWarning) {
  write_file(".cache/evact", "a file in the way");
  EXPECT_THAT(train("--out run"), ended_with(0, "features are not cached"));
}

}  // namespace
}  // namespace evact::test
