#pragma once

#include <optional>
#include <span>
#include <vector>

#include "evact/core/tensor.h"

namespace evact {

/// How a logit becomes evidence. `exp` clamps the logit to +-evidence_clamp first.
enum class Evidence { exp, relu, softplus };

constexpr double evidence_clamp = 10;

/// The class of footage that must give no evidence, and so come out unknown.
constexpr int negative_label = -1;

/// How logits become the parameters of a Dirichlet distribution: alpha = evidence + prior_weight.
struct Dirichlet {
  Evidence evidence = Evidence::exp;
  double prior_weight = 1;

  std::vector<double> parameters(std::span<const double> logits) const;
};

/// The parts of an uncertainty that a method can tell apart, in nats.
struct Decomposition {
  std::optional<double> total;
  /// From footage that is ambiguous in itself.
  std::optional<double> aleatoric;
  /// From what the model has not learned.
  std::optional<double> epistemic;

  /// From the entropy of the mean probabilities and their mean entropy.
  static Decomposition of(double total, double aleatoric);
};

/// What a model says about one video.
struct Opinion {
  /// Every class, the most likely first. Clamped logits tie in probability, so the logits decide.
  std::vector<int> ranking;
  std::vector<double> probabilities;
  /// The model's score: the higher, the likelier the video is unknown.
  double uncertainty = 1;
  Decomposition parts;

  int best() const { return ranking.front(); }
  double confidence() const { return probabilities[best()]; }
};

/// The positions of `values`, the largest first.
std::vector<int> rank_classes(std::span<const double> values);
double entropy(std::span<const double> probabilities);
double softplus(double x);
/// For x above 0.
double digamma(double x);

/// The probabilities are alpha / sum(alpha), and the uncertainty is the prior's share of that sum.
Opinion form_opinion(std::span<const double> logits, const Dirichlet& dirichlet);

enum class Averaging {
  /// Evidence from the mean logits: the open-set decision.
  logits,
  /// The mean of the views' probabilities: DEAR's validation and closed-set test.
  probabilities,
};

/// `logits` has a row for each view. The uncertainty is always that of the mean logits.
Opinion combine_views(const Tensor& logits, const Dirichlet& dirichlet, Averaging averaging);

}  // namespace evact
