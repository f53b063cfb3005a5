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

Hysteresis::Hysteresis(double threshold, double usual)
    : threshold_(threshold),
      gain_(usual > 0 && usual < threshold
                ? std::clamp(usual_margin / std::log(threshold / usual), 1.0, largest_gain)
                : 1) {}

void Hysteresis::update(const Opinion& opinion, double time, double seconds) {
  const int front = opinion.uncertainty > threshold_ ? unknown : opinion.best();
  if (leads_.empty()) {
    leads_.resize(opinion.probabilities.size() + 1);
    label_ = front;
  }
  const double above_threshold = gain_ * std::log(std::max(threshold_, 1e-12) / opinion.uncertainty);
  const auto score = [&](int label) {
    const double bonus = label == front ? front_bonus : 0;
    if (label == unknown) return bonus;
    return bonus + above_threshold + std::log(opinion.probabilities[label] / opinion.confidence());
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
