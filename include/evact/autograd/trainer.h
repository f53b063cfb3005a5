#pragma once

#include <memory>

#include "evact/core/compute.h"
#include "evact/core/error.h"
#include "evact/core/random.h"
#include "evact/graph/graph.h"
#include "evact/graph/runner.h"
#include "evact/models/recipe.h"

namespace evact {

struct Batch {
  /// N,T,H,W,C, or N,C for a head alone. For a loss that needs twins, they follow as N more.
  Tensor clips;
  /// N classes, or `negative_label`.
  std::vector<int64_t> labels;
  /// N, for regression.
  std::vector<float> values;
};

/// All that a step depends on besides its batch and the trainer's state.
struct StepSettings {
  int64_t step = 0;  // from 0
  /// Multiplies the optimiser's rate.
  double rate_factor = 1;
  double annealing = 1;
  /// For dropout and the frame shuffle.
  Random random{0};
};

struct StepReport {
  double loss = 0;
  /// The weighted terms that add up to the loss.
  std::map<std::string, double> terms;
  double accuracy = 0;
  double gradient_norm = 0;
};

/// The loss, the gradients or the weights are no longer finite.
class Diverged : public Error {
 public:
  using Error::Error;
};

/// Whether Device::cuda works: evact was built with CUDA, and there is a GPU.
bool cuda_is_available();

/// Trains a graph with LibTorch's autograd.
class Trainer {
 public:
  Trainer(Graph graph, const Weights& weights, const Objective& objective, const OptimiserOptions& optimiser,
          const Compute& compute);
  virtual ~Trainer();

  /// Throws Diverged instead of applying an update that is not finite. A GPU may still be applying the
  /// update when this returns, and whatever reads the weights waits for that.
  virtual StepReport step(const Batch& batch, StepSettings settings);

  /// The weights of the backbone and the classifier, averaged if the optimiser keeps an average.
  virtual Weights model_weights() const;

  /// Everything that the next step depends on.
  virtual Weights state() const;
  virtual void restore(const Weights& state);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Evaluation mode through the code that training uses, to check the engine against. On a GPU it runs
/// the graph as simplified for inference.
std::unique_ptr<Runner> make_autograd_runner(const Graph& graph, const Weights& weights,
                                             const Compute& compute);

}  // namespace evact
