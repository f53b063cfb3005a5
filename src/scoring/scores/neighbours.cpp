// KNN (Sun et al., 2022) and NNGuide (Park et al., 2023), which both look up the nearest training videos.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "../probabilities.h"
#include "evact/algebra/algebra.h"
#include "evact/core/rows.h"

namespace evact {
namespace {

/// `usual` is the published number of neighbours. More than half of a class would reach into others.
template <int usual>
Weights fit(const ScoreSetting& setting, const KnownVideos& training, const KnownVideos& /*held_out*/) {
  const int64_t videos = std::ssize(training.labels);
  const Tensor groups({videos});
  const Tensor confidences({videos});
  std::map<int, size_t> numbers;  // small enough for a float
  std::vector<int> sizes(setting.classes);
  for (int64_t row = 0; row < videos; ++row) {
    groups.data()[row] =
        static_cast<float>(numbers.emplace(training.groups[row], numbers.size()).first->second);
    confidences.data()[row] = static_cast<float>(log_sum_exp(widen(training.logits.row(row))));
    ++sizes[training.labels[row]];
  }
  const int count = setting.options.neighbours > 0 ? setting.options.neighbours
                                                   : std::clamp(std::ranges::min(sizes) / 2, 1, usual);
  return {{"bank", unit_rows(training.embeddings)},
          {"groups", groups},
          {"confidences", confidences},
          {"neighbours", Tensor({1}, static_cast<float>(count))}};
}

class Bank {
 public:
  /// With `weighted`, each training video's cosine is multiplied by the log-sum-exp of its logits.
  Bank(const ScoreSetting& setting, bool weighted)
      : rows_(setting.statistic("bank")),
        groups_(widen(setting.statistic("groups", rows_.shape().at(0)))),
        weights_(weighted ? widen(setting.statistic("confidences", std::ssize(groups_)))
                          : Vector(groups_.size(), 1)),
        count_(static_cast<size_t>(std::clamp(setting.statistic("neighbours", 1)[0], 1.F, 1e9F))) {}

  /// The largest cosines, in falling order.
  Vector nearest(const Observation& seen) const {
    const Vector cosines = widen(row_products(unit_rows(mean_row(seen.embeddings)), rows_).values());
    // A training video is nearest to itself, and those of its group are near copies.
    const double own_group =
        seen.is_training_video ? groups_[std::ranges::max_element(cosines) - cosines.begin()] : -1;
    Vector others;
    for (size_t row = 0; row < cosines.size(); ++row) {
      if (groups_[row] != own_group) others.push_back(cosines[row] * weights_[row]);
    }
    Vector largest(std::clamp<size_t>(others.size(), 1, count_));
    std::ranges::partial_sort_copy(others, largest, std::greater{});
    return largest;
  }

 private:
  Tensor rows_;
  Vector groups_;
  Vector weights_;
  size_t count_;
};

Scorer make_knn(const ScoreSetting& setting) {
  return [bank = Bank(setting, false)](const Observation& seen, Opinion& opinion) {
    opinion.uncertainty = std::sqrt(std::max(0.0, 2 - 2 * bank.nearest(seen).back()));
  };
}

Scorer make_guided(const ScoreSetting& setting) {
  return [bank = Bank(setting, true)](const Observation& seen, Opinion& opinion) {
    const Vector nearest = bank.nearest(seen);
    const double guidance =
        std::accumulate(nearest.begin(), nearest.end(), 0.0) / static_cast<double>(nearest.size());
    opinion.uncertainty = -log_sum_exp(view_mean(seen.logits)) * guidance;
  };
}

const ScoreChoice::Registration knn("knn", {make_knn, fit<50>, ScoreKind::positive});
const ScoreChoice::Registration guided("nnguide", {make_guided, fit<10>});

}  // namespace
}  // namespace evact
