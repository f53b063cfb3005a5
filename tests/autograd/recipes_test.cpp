#include "support/recipes.h"

#include "evact/recognition/config.h"
#include "support/support.h"

namespace evact::test {
namespace {

TEST(Recipes, ThoseThatAreCheckedAgainstTheReferenceAreTheShippedOnes) {
  for (const std::string backbone : {"i3d", "slowfast", "tsm", "tpn"}) {
    const Config shipped = load_config("dear-" + backbone);
    Config checked = shipped;
    checked.network = dear_network(backbone);
    checked.debias = {.enabled = true};
    checked.objective = {};
    if (backbone != "tsm") checked.optimiser = {};
    EXPECT_THAT(differing_keys(shipped, checked), ::testing::IsEmpty()) << backbone;
  }
}

TEST(Recipes, TheTinyNetworkIsTheDemos) {
  Config shipped = load_config("demo");
  shipped.network = shipped.network.for_fine_tuning();
  Config checked = shipped;
  checked.network = tiny_network;
  EXPECT_THAT(differing_keys(shipped, checked), ::testing::IsEmpty());
}

}  // namespace
}  // namespace evact::test
