#include "open_f1.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <random>

namespace evact {
namespace {

constexpr int trials = 10;

/// Draws what numpy.random.choice draws after numpy.random.seed(123), as the reference calls it, so that its
/// figures reproduce to the digit.
class ReferenceDraws {
 public:
  std::vector<int> choose(int count, int total) {
    std::vector<int> order(total);
    std::iota(order.begin(), order.end(), 0);
    for (unsigned i = total - 1; i > 0; --i) {
      const unsigned mask = std::bit_ceil(i + 1) - 1;
      unsigned j = 0;
      do {
        j = generator_() & mask;
      } while (j > i);
      std::swap(order[i], order[j]);
    }
    order.resize(count);
    return order;
  }

 private:
  std::mt19937 generator_{123};  // NOLINT(bugprone-random-generator-seed): the reference's seed
};

class F1Counts {
 public:
  explicit F1Counts(int classes) : hits_(classes), mentions_(classes) {}

  void add(int label, int prediction) {
    hits_[label] += label == prediction ? 1 : 0;
    ++mentions_[label];
    ++mentions_[prediction];
  }

  /// The mean of 2TP / (2TP + FP + FN) over the classes that occur.
  double macro_f1() const {
    double sum = 0;
    for (size_t k = 0; k < hits_.size(); ++k) sum += 2.0 * hits_[k] / std::max(1, mentions_[k]);
    return sum / static_cast<double>(std::ssize(mentions_) - std::ranges::count(mentions_, 0));
  }

 private:
  std::vector<int> hits_;
  std::vector<int> mentions_;
};

}  // namespace

OpenMacroF1 open_macro_f1(const OpenSetDecisions& decisions) {
  const int classes = decisions.classes;
  const auto unknown_classes = static_cast<int>(decisions.unknown.size());
  F1Counts known(classes + 1);
  for (const auto& [label, prediction] : decisions.known) known.add(label, prediction);

  OpenMacroF1 result{.curve = {{.macro_f1 = known.macro_f1()}}};
  ReferenceDraws draws;
  double weights = 0;
  for (int count = 1; count <= unknown_classes; ++count) {
    double sum = 0;
    double squares = 0;
    for (int trial = 0; trial < trials; ++trial) {
      F1Counts counts = known;
      for (const int drawn : draws.choose(count, unknown_classes)) {
        for (const int prediction : decisions.unknown[drawn]) counts.add(classes, prediction);
      }
      const double f1 = counts.macro_f1();
      sum += f1;
      squares += f1 * f1;
    }
    const double mean = sum / trials;
    const OpennessPoint point{1 - std::sqrt(2.0 * classes / (2.0 * classes + count)), mean,
                              std::sqrt(std::max(0.0, squares / trials - mean * mean))};
    result.curve.push_back(point);
    result.mean += point.openness * point.macro_f1;
    result.deviation += point.openness * point.deviation;
    weights += point.openness;
  }
  result.mean /= weights;
  result.deviation /= weights;
  return result;
}

}  // namespace evact
