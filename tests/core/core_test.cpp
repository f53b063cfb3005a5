#include <atomic>

#include "evact/core/csv.h"
#include "evact/core/prefetcher.h"
#include "evact/core/random.h"
#include "evact/core/text.h"
#include "support/support.h"

namespace evact::test {
namespace {

using ::testing::ElementsAre;

TEST(Text, NamesMatchAsPeopleMeanThem) {
  EXPECT_EQ(name_key("Pull Ups"), name_key("pull_ups"));
  EXPECT_EQ(name_key("PullUps"), name_key("pull-ups"));
  EXPECT_EQ(name_key("wave-1"), name_key("Wave_1"));
  EXPECT_EQ(name_key("\u00DCbung"), name_key("u\u0308bung"));
  EXPECT_EQ(name_key("1.0"), name_key("1"));
  EXPECT_NE(name_key("caf\xE9"), name_key("caf\xE8"));
  EXPECT_NE(name_key("-1"), name_key("1"));
  EXPECT_NE(name_key("1_11"), name_key("11_1"));
  EXPECT_NE(name_key("C++"), name_key("C"));
}

TEST(Text, NaturalOrderIsUcf101sAndCountsFrames) {
  EXPECT_TRUE(natural_less("Hammering", "HammerThrow"));
  EXPECT_TRUE(natural_less("JumpingJack", "JumpRope"));
  EXPECT_TRUE(natural_less("frame2", "Frame10"));
  EXPECT_TRUE(natural_less("img_00099", "img_00100"));
}

TEST(Csv, AnyCellsSurviveARoundTrip) {
  const std::string letters = "ab ,;\"\n=+-@'1";
  Random random(0);
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<std::string> cells(1 + random.below(4));
    for (std::string& cell : cells) {
      for (int i = random.below(6); i > 0; --i)
        cell += letters[random.below(static_cast<int>(letters.size()))];
      cell = std::string(trim(cell + "x"));
    }
    const auto rows = parse_csv(csv_line(cells), ',', "file");
    ASSERT_EQ(rows.size(), 1U);
    ASSERT_EQ(rows[0].cells, cells);
  }
}

TEST(Csv, TextDoesNotBecomeAFormula) {
  EXPECT_EQ(csv_line({"=A1", "@x", "-1.5", "-x"}), "'=A1,'@x,-1.5,'-x\n");
}

TEST(Csv, FaultsNameTheLine) {
  EXPECT_ERROR(CsvTable::find("a,b\n1,2\n\"3,4\n", {"a"}, "f"), "f, line 3: a quotation mark");
  EXPECT_ERROR(CsvTable::find("title\r\na,b\r\n\r\n1,2,3", {"a"}, "f"), "f, line 4: 3 cells under 2 columns");
  EXPECT_ERROR(CsvTable::find("a,A\n", {"a"}, "f"), "two columns");
}

TEST(Prefetcher, KeepsTheOrderPassesErrorsOnAndStaysWithinItsDepth) {
  std::atomic<int64_t> furthest = 0;
  Prefetcher<int64_t> items(1000, 4, 3, [&](int64_t i) {
    furthest = std::max(furthest.load(), i);
    if (i == 5) throw Error("five");
    return i * i;
  });
  for (int64_t i = 0; i < 100; ++i) {
    if (i == 5) {
      EXPECT_ERROR(items.next(), "five");
    } else {
      EXPECT_EQ(items.next(), i * i);
    }
    EXPECT_LE(furthest, i + 3);
  }
}

using Files = InFolder;

TEST_F(Files, AnUnfinishedWriteLeavesTheOldFileAndNothingElse) {
  write_file("run/file", "old");
  AtomicFile("run/file").write("new");
  EXPECT_EQ(read_text("run/file"), "old");
  EXPECT_THAT(std::vector<fs::path>(fs::directory_iterator("run"), {}), ElementsAre("run/file"));
}

TEST_F(Files, AFolderHasOneUserAtATime) {
  const FolderLock lock("run");
  EXPECT_ERROR(FolderLock("run"), "in use");
}

TEST_F(Files, TextThatIsNotUtf8IsNamedAsSuch) {
  write_file("list", std::string("\xFF\xFEv\0i\0", 6));
  EXPECT_ERROR(read_text("list"), "save it as UTF-8");
  EXPECT_ERROR(read_text("absent"), "absent: No such file");
}

}  // namespace
}  // namespace evact::test
