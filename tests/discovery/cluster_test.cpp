#include "discovery/cluster.h"

#include <set>

#include "evact/core/random.h"
#include "support/support.h"

namespace evact::test {
namespace {

TEST(Clusters, AreFoundWithoutTheirNumber) {
  for (int count = 2; count <= 6; ++count) {
    // Corners of a simplex about the origin, under noise.
    const Tensor rows = random_tensor({count * 7, 40}, count);
    for (int row = 0; row < count * 7; ++row) {
      for (int c = 0; c < count; ++c)
        rows.row(row)[c] += (c == row % count ? 12.F : 0.F) - 12.F / static_cast<float>(count);
    }
    const auto groups = cluster_by_direction(rows);
    ASSERT_EQ(std::ssize(groups), count);
    for (const std::vector<int>& group : groups) {
      EXPECT_EQ(group.size(), 7U);
      for (const int row : group) EXPECT_EQ(row % count, group.front() % count);
    }
  }
}

TEST(Clusters, HoldEveryRowOnceEvenWithTiesAndZeros) {
  for (int seed = 0; seed < 50; ++seed) {
    Random random(seed);
    const Tensor rows({1 + random.below(20), 3});
    for (float& value : rows.values()) value = static_cast<float>(random.below(3) - 1);
    std::multiset<int> seen;
    for (const std::vector<int>& group : cluster_by_direction(rows)) seen.insert(group.begin(), group.end());
    ASSERT_EQ(std::ssize(seen), rows.shape()[0]);
    ASSERT_EQ(std::set(seen.begin(), seen.end()).size(), seen.size());
  }
}

}  // namespace
}  // namespace evact::test
