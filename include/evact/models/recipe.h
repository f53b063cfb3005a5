#pragma once

#include <cstdint>
#include <vector>

#include "evact/models/heads.h"
#include "evact/openset/evidence.h"

namespace evact {

/// What training makes small. Each is a line in src/models/losses, and a file in src/autograd/losses.
struct LossKind {
  /// The head that it trains.
  Head head = heads::linear;
  /// Whether the logits are evidence, and not those of a softmax.
  bool is_evidential = false;
  bool needs_negatives = false;
  /// Whether it also looks at each clip with its frames shuffled.
  bool needs_twins = false;
};
using Loss = Choice<LossKind>;

/// Added to a regression's positive parameters, by which its variances are divided.
constexpr double least_evidence = 1e-6;

/// The evidential uncertainty calibration term. `logarithmic` is an unpublished variant in the reference.
enum class Euc { none, paper, logarithmic };

/// How the weight of KL and the balance of EUC move from epoch to epoch.
enum class Annealing { exp, step };

/// How HSIC sets the debiasing branches against each other; see docs/method.md.
enum class HsicForm { reference_joint, reference_alternating, paper };

/// The defaults are DEAR's.
struct Objective {
  Dirichlet dirichlet;
  Loss loss{"log"};
  bool kl = false;
  Euc euc = Euc::paper;
  Annealing annealing = Annealing::exp;
  double annealing_start = 0.01;
  /// Of all the debiasing terms together.
  double debias_weight = 0.1;
  HsicForm hsic_form = HsicForm::reference_joint;
  /// Of the HSIC terms within those.
  double hsic_weight = 1;
  /// R-EDL's, of the other classes' evidence in a class's probability.
  double rival_weight = 1;
  /// I-EDL's, of the log determinant.
  double fisher_weight = 0.05;
  /// Bayes by Backprop's, of the divergence from the prior.
  double bayes_weight = 1e-6;
};

enum class OptimiserKind { sgd, adamw };

struct OptimiserOptions {
  OptimiserKind kind = OptimiserKind::sgd;
  double rate = 0.001;
  /// Multiplies the rate of the classifier and the debiasing branches.
  double head_rate_factor = 1;
  /// For AdamW, its first beta.
  double momentum = 0.9;
  bool nesterov = true;
  double weight_decay = 1e-4;
  /// Whether batch norms and biases decay too.
  bool decay_all = true;
  /// The largest L2 norm of all gradients together; 0 for no clipping.
  double clip = 40;
  /// The model is a moving average of the weights with this decay per step; 0 for the last weights.
  double average_decay = 0;
  /// Multiplies the rate of the biases of linear layers.
  double bias_rate_factor = 1;
  /// The first of these layers that the network has learns faster by `fast_layer_factor`.
  std::vector<std::string> fast_layers;
  double fast_layer_factor = 5;
  /// The most that a convolution may stretch its input; 0 for no limit.
  double spectral_bound = 0;
};

enum class ScheduleKind { constant, step, cosine };

/// It has its own length, so that where a run stops has no bearing on the steps before.
struct Schedule {
  ScheduleKind kind = ScheduleKind::step;
  /// Over which the cosine falls and the losses anneal.
  int epochs = 50;
  /// `step` multiplies the rate by `factor` at each of these epochs.
  std::vector<int> milestones{20, 40};
  double factor = 0.1;
  int warmup_epochs = 0;
  double warmup_start = 0.1;
};

/// The weight of KL and of EUC's first term in an epoch, counted from 0.
double annealing_weight(const Objective& objective, int epoch, int epochs);

/// What the optimiser's rate is multiplied by at a step, counted from 0.
double rate_factor(const Schedule& schedule, int64_t step, int64_t steps_per_epoch);

}  // namespace evact
