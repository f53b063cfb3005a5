// OpenMax (Bendale and Boult, 2016) as DEAR uses it: on features, and revising the top class alone. The
// further a video lies in the tail of that class's distances, the more of its logit goes to "unknown".

#include <algorithm>
#include <cmath>
#include <numeric>

#include "../probabilities.h"
#include "../roots.h"
#include "evact/core/rows.h"

namespace evact {
namespace {

constexpr size_t tail_length = 20;
// The Weibull distribution is fitted to distances that are moved to start here.
constexpr double tail_offset = 10000;

enum TailColumn { start, shape, log_scale, columns };

double distance(std::span<const float> a, std::span<const float> b) {
  return std::sqrt(squared_distance(a, b)) / 200 + 1 -
         dot(a, b) / std::max(std::sqrt(dot(a, a) * dot(b, b)), 1e-30);
}

/// The logarithm of a moved distance, less that of the offset. The shape is so large that nothing else would
/// keep its digits.
double log_moved(double distance, double tail_start) {
  return std::log1p((distance - tail_start) / tail_offset);
}

void fit_tail(Vector distances, std::span<float> tail) {
  std::ranges::sort(distances, std::greater{});
  distances.resize(std::min(distances.size(), tail_length));
  tail[start] = static_cast<float>(distances.back());
  Vector logs;
  for (const double each : distances) logs.push_back(log_moved(each, tail[start]));
  const auto count = static_cast<double>(logs.size());
  const auto powers = [&](double exponent) {
    Vector result = logs;
    for (double& value : result) value *= exponent;
    return result;
  };
  const auto likelihood_slope = [&](double exponent) {
    const Vector shares = softmax(powers(exponent));
    return std::inner_product(shares.begin(), shares.end(), logs.begin(), 0.0) - 1 / exponent -
           std::accumulate(logs.begin(), logs.end(), 0.0) / count;
  };
  tail[shape] = static_cast<float>(root_of_rising(likelihood_slope, 1, 1e9));
  tail[log_scale] = static_cast<float>((log_sum_exp(powers(tail[shape])) - std::log(count)) / tail[shape]);
}

Weights fit(const ScoreSetting& setting, const KnownVideos& training, const KnownVideos& /*held_out*/) {
  std::vector<std::vector<Tensor>> right(setting.classes);
  std::vector<std::vector<Tensor>> wrong(setting.classes);
  for (int64_t row = 0; const int label : training.labels) {
    const bool is_right = rank_classes(widen(training.logits.row(row))).front() == label;
    (is_right ? right : wrong)[label].push_back(copy_rows(training.embeddings, row++, 1));
  }
  std::vector<Tensor> centres;
  const Tensor tails({setting.classes, columns});
  for (int label = 0; label < setting.classes; ++label) {
    const std::vector<Tensor>& members = right[label].empty() ? wrong[label] : right[label];
    centres.push_back(mean_row(stack_rows(members)));
    Vector distances;
    for (const Tensor& member : members)
      distances.push_back(distance(member.values(), centres.back().values()));
    fit_tail(distances, tails.row(label));
  }
  return {{"centres", stack_rows(centres)}, {"tails", tails}};
}

/// `decide` takes the revised logits, with that of "unknown" last.
template <double (*decide)(Vector logits)>
Scorer make(const ScoreSetting& setting) {
  const Tensor& stored = setting.statistic("centres");
  return [centres = stored.reshaped({setting.classes, stored.size() / setting.classes}),
          tails = widen(setting.statistic("tails", setting.classes * columns))](const Observation& seen,
                                                                                Opinion& opinion) {
    const int best = opinion.best();
    const double* tail = &tails[best * columns];
    const double moved =
        log_moved(distance(mean_row(seen.embeddings).values(), centres.row(best)), tail[start]);
    Vector logits = view_mean(seen.logits);
    logits.push_back(logits[best] * -std::expm1(-std::exp(tail[shape] * (moved - tail[log_scale]))));
    logits[best] -= logits.back();
    opinion.uncertainty = decide(std::move(logits));
  };
}

double probability_of_unknown(Vector logits) { return softmax(std::move(logits)).back(); }
/// Above 0 where "unknown" wins, which is the published rule.
double lead_of_unknown(Vector logits) {
  return logits.back() - *std::max_element(logits.begin(), logits.end() - 1);
}

const ScoreChoice::Registration openmax("openmax", {make<probability_of_unknown>, fit, ScoreKind::share});
const ScoreChoice::Registration vote("openmax_vote", {make<lead_of_unknown>, fit});

}  // namespace
}  // namespace evact
