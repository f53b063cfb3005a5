#include "evact/autograd/trainer.h"

#include <cmath>

#include "support/devices.h"
#include "support/golden.h"
#include "support/recipes.h"

namespace evact::test {
namespace {

const std::string kernel = "backbone.layer4.0.conv1.conv.weight";
const std::string shift = "backbone.layer4.0.conv1.bn.bias";

class TrainerTest : public OnEachDevice {
 protected:
  /// The state after some steps on one batch.
  Weights after(const OptimiserOptions& options, int steps = 1) {
    Trainer trainer(graph_, start_, {}, options, compute_);
    for (int step = 0; step < steps; ++step) report_ = trainer.step(batch_, {.step = step});
    return trainer.state();
  }

  /// One plain step at rate 1 moves each weight by minus its gradient, which its momentum also holds.
  Tensor gradient(const std::string& name) {
    return after({.rate = 0, .weight_decay = 0, .clip = 0}).at("momentum/" + name);
  }

  template <class Rule>
  void expect_update(const Weights& state, const std::string& name, Rule rule) {
    const Tensor slopes = gradient(name);
    const Tensor expected = start_.at(name).clone();
    for (int64_t i = 0; i < expected.size(); ++i)
      expected.data()[i] = rule(expected.data()[i], slopes.data()[i]);
    EXPECT_GT(largest_difference(expected, start_.at(name)), 1e-4);
    EXPECT_LT(largest_difference(expected, state.at(name)), 2e-6) << name;
  }

  NetworkOptions network_ = tiny_network;
  Graph graph_ = describe_network(network_, 3);
  Weights start_ = filled_weights(graph_);
  Batch batch_{random_tensor({4, 8, 32, 32, 3}, 1), {0, 1, 2, 0}};
  Compute compute_{.device = GetParam()};
  StepReport report_;
};

TEST_P(TrainerTest, SgdClipsThenDecaysThenAppliesNesterovMomentum) {
  const Weights state = after({.rate = 0.1, .weight_decay = 0.01, .clip = 0.5});
  const double scale = 0.5 / report_.gradient_norm;
  ASSERT_LT(scale, 0.9);
  for (const std::string& name : {kernel, shift}) {
    expect_update(state, name, [&](double w, double g) { return w - 0.1 * 1.9 * (g * scale + 0.01 * w); });
  }
}

TEST_P(TrainerTest, SgdWithoutMomentumAndWithAFasterHead) {
  const Weights state =
      after({.rate = 0.1, .head_rate_factor = 3, .momentum = 0, .weight_decay = 0, .clip = 0});
  expect_update(state, kernel, [](double w, double g) { return w - 0.1 * g; });
  expect_update(state, "cls_head.fc_cls.weight", [](double w, double g) { return w - 0.3 * g; });
}

TEST_P(TrainerTest, AdamWDecaysKernelsButNotShifts) {
  const Weights state =
      after({.kind = OptimiserKind::adamw, .rate = 0.01, .weight_decay = 0.5, .decay_all = false, .clip = 0});
  const auto step = [](double g) { return 0.01 * g / (std::abs(g) + 1e-8); };
  expect_update(state, kernel, [&](double w, double g) { return w * (1 - 0.01 * 0.5) - step(g); });
  expect_update(state, shift, [&](double w, double g) { return w - step(g); });
}

TEST_P(TrainerTest, TheAverageTrailsTheWeights) {
  const Weights state =
      after({.rate = 0.1, .momentum = 0, .weight_decay = 0, .clip = 0, .average_decay = 0.99});
  expect_update({{kernel, state.at("average/" + kernel)}}, kernel,
                [](double w, double g) { return w - 0.9 * 0.1 * g; });
}

TEST_P(TrainerTest, FrozenStagesKeepTheirWeightsAndStatistics) {
  network_.frozen_stages = 2;
  graph_ = describe_network(network_, 3);
  const Weights state = after({.rate = 0.1}, 2);
  for (const auto& [name, tensor] : start_) {
    const bool frozen = name.starts_with("backbone.") && name < "backbone.layer3";
    EXPECT_EQ(largest_difference(tensor, state.at(name)) == 0, frozen) << name;
  }
}

TEST_P(TrainerTest, ABatchOfOneTrains) {
  batch_ = {random_tensor({1, 2, 32, 32, 3}, 1), {1}};
  EXPECT_GT(largest_difference(after({.rate = 0.1}).at(kernel), start_.at(kernel)), 0);
}

TEST_P(TrainerTest, AStepThatIsNotFiniteIsNotApplied) {
  Trainer trainer(graph_, start_, {}, {}, compute_);
  batch_.clips.data()[0] = NAN;
  EXPECT_THROW(trainer.step(batch_, {}), Diverged);
  EXPECT_EQ(largest_difference(trainer.model_weights().at(kernel), start_.at(kernel)), 0);
  EXPECT_THROW(trainer.state(), Diverged);  // the running statistics have seen it
}

EVACT_ON_EACH_DEVICE(TrainerTest);

}  // namespace
}  // namespace evact::test
