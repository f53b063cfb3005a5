#include "evact/openset/metrics.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "calibration.h"
#include "evact/core/console.h"
#include "evact/core/error.h"
#include "evact/core/json.h"
#include "evact/core/text.h"
#include "evact/openset/intervals.h"
#include "evact/openset/roc.h"
#include "open_f1.h"
#include "selective.h"

namespace evact {
namespace {

using Json = nlohmann::ordered_json;
// The work of Open maF1 grows with the square of this. Kinetics-700 and Moments in Time are far below it.
constexpr size_t max_unknown_classes = 5000;

Json or_null(const std::optional<double>& value) { return value ? Json(*value) : Json(); }

/// Nothing if there are no rows, or if one of them gives nothing.
template <class Measure>
std::optional<double> mean(const Rows& rows, Measure measure) {
  double sum = 0;
  for (const Score* row : rows) {
    const std::optional<double> value = std::invoke(measure, *row);
    if (!value) return {};
    sum += *value;
  }
  return rows.empty() ? std::nullopt : std::optional(sum / static_cast<double>(rows.size()));
}

/// The decision rule. Confidence is negated, so that a higher score always means more likely unknown.
class Rule {
 public:
  Rule(const std::vector<Score>& scores, const MetricOptions& options)
      : by_confidence_(options.reject_by == RejectBy::confidence) {
    if (options.threshold) {
      limit_ = by_confidence_ ? -*options.threshold : *options.threshold;
      return;
    }
    Rows fitting = rows_of(scores, Role::calibration);
    if (fitting.empty()) fitting = rows_of(scores, Role::train);
    if (fitting.empty())
      throw Error("there are no calibration or train rows to fit a threshold on; give --threshold");
    // The reference's rule for confidences takes the rank before the one that it takes for uncertainties.
    const double shift = by_confidence_ ? 1.0 / static_cast<double>(fitting.size()) : 0;
    limit_ = fit_threshold(values(fitting), std::max(0.0, options.accept - shift + 1e-12));
  }

  double threshold() const { return by_confidence_ ? -limit_ : limit_; }
  bool rejects(const Score& score) const { return value(score) > limit_; }

  std::vector<double> values(const Rows& rows) const {
    std::vector<double> result;
    for (const Score* row : rows) result.push_back(value(*row));
    return result;
  }

 private:
  double value(const Score& score) const {
    if (!by_confidence_) return score.uncertainty;
    if (!score.confidence) throw Error("the row of '{}' has no confidence to reject by", score.video);
    return -*score.confidence;
  }

  bool by_confidence_;
  double limit_ = 0;
};

Json ranking_metrics(const Rows& known, const Rows& unknown, const Rule& rule, int parts) {
  if (!unknown.empty() && parts > std::ssize(unknown))
    throw Error("there are fewer unknown videos than parts");
  const std::vector<double> negatives = rule.values(known);
  const std::vector<double> positives = rule.values(unknown);
  std::vector<RocCurve> curves;
  for (int part = 0; part < parts && !unknown.empty(); ++part) {
    const auto edge = [&](int i) { return positives.begin() + std::ssize(positives) * i / parts; };
    curves.emplace_back(negatives, std::vector(edge(part), edge(part + 1)));
  }
  const auto averaged = [&](auto measure, auto... arguments) {
    double sum = 0;
    for (const RocCurve& curve : curves) sum += std::invoke(measure, curve, arguments...);
    return curves.empty() ? Json() : Json(sum / parts);
  };
  return {{"auroc", averaged(&RocCurve::auroc)},
          {"aupr", averaged(&RocCurve::aupr)},
          {"average_precision", averaged(&RocCurve::average_precision)},
          {"fpr95", averaged(&RocCurve::fpr_at_tpr, 0.95)},
          {"fpr95_nearest", averaged(&RocCurve::fpr_nearest_tpr, 0.95)},
          {"tpr_at_fpr10", averaged(&RocCurve::tpr_nearest_fpr, 0.10)}};
}

Json selective_metrics(const Rows& known, const Rows& unknown, const Rule& rule) {
  RiskCurve curve;
  for (size_t i = 0; const double score : rule.values(known))
    curve.add(score, is_correct(*known[i++]) ? RiskCurve::right : RiskCurve::wrong);
  for (const double score : rule.values(unknown)) curve.add(score, RiskCurve::unknown);
  return {{"oscr", unknown.empty() ? Json() : Json(curve.oscr())},
          {"aurc", curve.aurc()},
          {"excess_aurc", curve.excess_aurc()}};
}

/// The unknown videos' classes that are named like one that the model knows.
std::set<std::string> counted_overlap(const std::vector<Score>& scores) {
  std::set<std::string> known;
  std::set<std::string> unknown;
  for (const Score& score : scores) {
    (score.split == Role::unknown ? unknown : known).insert(score.label);
    known.insert(score.predicted);
  }
  std::set<std::string> actions;
  for (const std::string& name : known) actions.insert(action_key(name));
  // Every list numbers its classes from the start, so equal numbers mean nothing.
  std::erase_if(unknown, [&](const std::string& name) {
    return name.empty() || parse_number(name) || !actions.contains(action_key(name));
  });
  return unknown;
}

Json threshold_metrics(const Rows& known, const Rows& unknown, const Rule& rule) {
  const auto accepted = mean(known, [&](const Score& score) { return !rule.rejects(score); });
  const auto rejected = mean(unknown, [&](const Score& score) { return rule.rejects(score); });
  return {
      {"known_accepted", or_null(accepted)},
      {"unknown_rejected", or_null(rejected)},
      {"balanced_accuracy_at_threshold", accepted && rejected ? Json((*accepted + *rejected) / 2) : Json()}};
}

Json f1_metrics(const Rows& known, const Rows& unknown, const Rule& rule) {
  if (unknown.empty()) return {{"open_macro_f1", nullptr}, {"open_macro_f1_std", nullptr}};
  std::map<std::string, int> classes;
  const auto number = [&](const std::string& name) {
    return classes.emplace(name_key(name), classes.size()).first->second;
  };
  for (const Score* row : known) number(row->label);
  for (const Rows* rows : {&known, &unknown}) {
    for (const Score* row : *rows) {
      if (rule.rejects(*row)) continue;
      if (row->predicted.empty())
        throw Error("the row of '{}' is accepted but has no predicted class", row->video);
      number(row->predicted);
    }
  }

  OpenSetDecisions decisions{.classes = static_cast<int>(classes.size())};
  const auto decision = [&](const Score* row) {
    return rule.rejects(*row) ? decisions.classes : number(row->predicted);
  };
  for (const Score* row : known) decisions.known.emplace_back(number(row->label), decision(row));
  std::map<std::string, std::vector<int>> by_class;
  for (const Score* row : unknown) by_class[name_key(row->label)].push_back(decision(row));
  if (by_class.size() > max_unknown_classes)
    throw Error("there are more than {} unknown classes", max_unknown_classes);
  for (auto& [name, predictions] : by_class) decisions.unknown.push_back(std::move(predictions));

  const OpenMacroF1 f1 = open_macro_f1(decisions);
  Json curve;
  for (const OpennessPoint& point : f1.curve) {
    curve["openness"].push_back(point.openness);
    curve["macro_f1"].push_back(point.macro_f1);
    curve["std"].push_back(point.deviation);
  }
  return {{"open_macro_f1", f1.mean}, {"open_macro_f1_std", f1.deviation}, {"openness_curve", curve}};
}

Json calibration_metrics(const Rows& known, const Rows& unknown, const Rule& rule) {
  CalibrationError standard;
  CalibrationError closed;
  CalibrationError open;
  CalibrationError binary;
  for (const Score* row : known) {
    standard.add(row->confidence, is_correct(*row));
    closed.add(1 - row->uncertainty, is_correct(*row));
    open.add(1 - row->uncertainty, is_correct(*row) && !rule.rejects(*row));
    binary.add(1 - row->uncertainty, !rule.rejects(*row));
  }
  for (const Score* row : unknown) {
    open.add(1 - row->uncertainty, rule.rejects(*row));
    binary.add(1 - row->uncertainty, rule.rejects(*row));
  }
  const auto surprise = [](const Score& score) {
    return score.label_probability ? std::optional(-std::log(*score.label_probability)) : std::nullopt;
  };
  return {{"ece", or_null(standard.value())},
          {"ece_closed_set", or_null(closed.value())},
          {"ece_open_set", or_null(open.value())},
          {"ece_open_set_binary", or_null(binary.value())},
          {"negative_log_likelihood", or_null(mean(known, surprise))},
          {"brier", or_null(mean(known, &Score::brier))}};
}

Json reliability_of(const Rows& known) {
  CalibrationError error;
  for (const Score* row : known) error.add(row->confidence, is_correct(*row));
  if (!error.value()) return nullptr;
  Json bins;
  for (const auto& [videos, confidence, correct] : error.bins()) {
    bins.push_back({{"videos", videos},
                    {"confidence", videos > 0 ? Json(confidence / videos) : Json()},
                    {"accuracy", videos > 0 ? Json(correct / videos) : Json()}});
  }
  return bins;
}

Json intervals_of(const Rows& known, const Rows& unknown, const Rule& rule) {
  Json intervals{
      {"closed_set_accuracy", share_interval(known, is_correct)},
      {"known_accepted", share_interval(known, [&](const Score& score) { return !rule.rejects(score); })}};
  if (unknown.empty()) return intervals;
  intervals["unknown_rejected"] =
      share_interval(unknown, [&](const Score& score) { return rule.rejects(score); });
  const std::vector<Interval> ranking =
      bootstrap_intervals(known, unknown, [&](const Rows& negatives, const Rows& positives) {
        const RocCurve curve(rule.values(negatives), rule.values(positives));
        return std::vector{curve.auroc(), curve.aupr(), curve.fpr_at_tpr(0.95)};
      });
  intervals.update({{"auroc", ranking[0]}, {"aupr", ranking[1]}, {"fpr95", ranking[2]}});
  return intervals;
}

Json open_set_metrics(const Rows& known, const Rows& unknown, const Rule& rule, int parts) {
  Json metrics{{"unknown_videos", unknown.size()}};
  metrics.update(ranking_metrics(known, unknown, rule, parts));
  metrics.update(selective_metrics(known, unknown, rule));
  metrics.update(threshold_metrics(known, unknown, rule));
  metrics.update(calibration_metrics(known, unknown, rule));
  metrics.update(f1_metrics(known, unknown, rule));
  return metrics;
}

}  // namespace

Json closed_set_metrics(const std::vector<Score>& scores) {
  const Rows known = rows_of(scores, Role::known);
  if (known.empty()) throw Error("there are no known videos to score");
  std::map<std::string, Rows> by_class;
  for (const Score* row : known) by_class[name_key(row->label)].push_back(row);
  const auto is_a_label = [&](const Score* row) { return by_class.contains(name_key(row->predicted)); };
  const auto is_number = [](const std::string& name) { return parse_number(name).has_value(); };
  if (is_number(known.front()->label) != is_number(known.front()->predicted) &&
      std::ranges::none_of(known, is_a_label)) {
    throw Error(
        "labels like '{}' cannot be compared with predictions like '{}'; write both as names or both as "
        "numbers",
        known.front()->label, known.front()->predicted);
  }
  double class_sum = 0;
  for (const auto& [name, rows] : by_class) class_sum += mean(rows, is_correct).value_or(0);
  const auto in_top_five = [](const Score& score) {
    return score.label_rank ? std::optional<double>(*score.label_rank <= 5) : std::nullopt;
  };
  return {{"known_videos", known.size()},
          {"closed_set_accuracy", or_null(mean(known, is_correct))},
          {"top5_accuracy", or_null(mean(known, in_top_five))},
          {"mean_class_accuracy", class_sum / static_cast<double>(by_class.size())}};
}

Json compute_metrics(const std::vector<Score>& scores, const MetricOptions& options) {
  const Json closed = closed_set_metrics(scores);
  const Rule rule(scores, options);
  const Rows known = rows_of(scores, Role::known);
  const Rows unknown = rows_of(scores, Role::unknown);
  Json metrics{{"threshold", rule.threshold()}};
  metrics.update(closed);
  metrics.update(open_set_metrics(known, unknown, rule, options.unknown_parts));

  metrics["known_uncertainty"] = or_null(mean(known, &Score::uncertainty));
  metrics["counted_overlap"] = counted_overlap(scores);
  if (!options.in_full) return metrics;

  metrics["reliability"] = reliability_of(known);
  metrics["intervals"] = intervals_of(known, unknown, rule);

  std::map<std::string, Rows> by_source;
  for (const Score* row : unknown) by_source[row->source].push_back(row);
  if (by_source.size() > 1) {
    for (const auto& [source, rows] : by_source) {
      metrics["unknown_sets"][source] = open_set_metrics(known, rows, rule, options.unknown_parts);
    }
  }
  return metrics;
}

std::string summarise_metrics(const Json& metrics) {
  constexpr std::array<std::pair<const char*, const char*>, 10> lines{{
      {"closed_set_accuracy", "Closed-set accuracy"},
      {"auroc", "AUROC"},
      {"aupr", "AUPR"},
      {"fpr95", "FPR at 95% TPR"},
      {"oscr", "OSCR"},
      {"aurc", "AURC"},
      {"known_accepted", "Known accepted"},
      {"unknown_rejected", "Unknown rejected"},
      {"balanced_accuracy_at_threshold", "Balanced accuracy (DEAR's \"AUC\")"},
      {"open_macro_f1", "Open maF1"},
  }};
  std::string text = std::format("{} known and {} unknown videos, threshold {:.6g} (95% intervals)\n",
                                 metrics["known_videos"].get<int>(), metrics["unknown_videos"].get<int>(),
                                 metrics["threshold"].get<double>());
  for (const auto& [key, title] : lines) {
    if (metrics[key].is_null()) continue;
    text += std::format("  {:<34}{:6.2f}%", title, 100 * metrics[key].get<double>());
    if (metrics["intervals"].contains(key)) {
      const auto [low, high] = metrics["intervals"][key].get<Interval>();
      text += std::format("  ({:.1f} to {:.1f}%)", 100 * low, 100 * high);
    }
    text += '\n';
  }
  if (const std::vector<std::string> overlap = metrics["counted_overlap"]; !overlap.empty())
    text += printable("Counted as unknown, though named like known classes: " + join(overlap)) + "\n";
  return text;
}

}  // namespace evact
