#include "hysteresis.h"

#include <algorithm>
#include <cmath>

namespace evact {
namespace {

// In nats of evidence times seconds; see docs/live.md.
constexpr double winning_lead = 2;
// Nats for being in front at all. Evidence that is near its clamp hardly differs, and must still win in time.
constexpr double front_bonus = 0.2;

// A model whose usual score is nearer to its threshold than this has the gap stretched, or it would be slow
// to leave or enter unknown.
constexpr double usual_margin = 1.5;
constexpr double largest_gain = 20;

}  // namespace

Hysteresis::Hysteresis(double threshold, std::optional<double> usual, bool is_positive)
    : threshold_(threshold), is_positive_(is_positive) {
  if (!usual || *usual >= threshold) return;
  // Differences have no unit of their own, so theirs is always set by the gap.
  const double gain = usual_margin / margin(*usual);
  gain_ = is_positive ? std::clamp(gain, 1.0, largest_gain) : gain;
}

double Hysteresis::margin(double uncertainty) const {
  constexpr double least = 1e-300;
  return gain_ * (is_positive_
                      ? std::log(std::max(threshold_, least)) - std::log(std::max(uncertainty, least))
                      : threshold_ - uncertainty);
}

void Hysteresis::update(const Opinion& opinion, double time, double seconds) {
  const int front = opinion.uncertainty > threshold_ ? unknown : opinion.best();
  if (leads_.empty()) {
    leads_.resize(opinion.probabilities.size() + 1);
    label_ = front;
  }
  const auto score = [&](int label) {
    const double bonus = label == front ? front_bonus : 0;
    if (label == unknown) return bonus;
    return bonus + margin(opinion.uncertainty) +
           std::log(opinion.probabilities[label] / opinion.confidence());
  };
  for (int rival = unknown; Lead& lead : leads_) {
    if (lead.amount == 0) lead.since = time - seconds / 2;
    lead.amount = std::max(0.0, lead.amount + (score(rival++) - score(label_)) * seconds);
  }
  if (leads_[front + 1].amount < winning_lead) return;
  label_ = front;
  since_ = leads_[front + 1].since;
  std::ranges::fill(leads_, Lead());
}

}  // namespace evact
