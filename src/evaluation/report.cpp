#include "report.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <map>

#include <inja/inja.hpp>

#include "evact/openset/roc.h"

namespace evact {
namespace {

using nlohmann::json;

constexpr std::string_view page =
#include "embedded/report.html.inc"
    ;

/// Maps data to the 100 by 100 box in which the page draws each chart.
struct Axis {
  double low = 0;
  double high = 1;

  double place(double value) const { return high > low ? 100 * (value - low) / (high - low) : 50; }
  double at(double share) const { return low + share * (high - low); }
};

std::string point(double x, double y) { return std::format("{:.2f},{:.2f} ", x, 100 - y); }

template <class Label>
json ticks(Label label) {
  json result;
  for (const int place : {0, 25, 50, 75, 100})
    result.push_back({{"place", place}, {"text", label(place / 100.0)}});
  return result;
}

json percent_ticks(Axis axis) {
  return ticks([&](double share) { return std::format("{:.3g}%", 100 * axis.at(share)); });
}

json line(const char* kind, const std::string& points) { return {{"kind", kind}, {"points", points}}; }

/// Both sets share one logarithmic axis, so that their overlap is the true one.
json histogram(const std::vector<double>& known, const std::vector<double>& unknown, double threshold) {
  constexpr int bins = 50;
  const Axis x{std::log(std::min(std::ranges::min(known), std::ranges::min(unknown))),
               std::log(std::max(std::ranges::max(known), std::ranges::max(unknown)))};
  const auto shares = [&](const std::vector<double>& values) {
    std::array<double, bins> result{};
    for (const double value : values) {
      result.at(std::min(bins - 1, static_cast<int>(x.place(std::log(value)) * bins / 100))) +=
          1 / static_cast<double>(values.size());
    }
    return result;
  };
  const Axis y{0, std::max(std::ranges::max(shares(known)), std::ranges::max(shares(unknown)))};
  const auto outline = [&](const std::vector<double>& values) {
    std::string points = point(0, 0);
    for (int bin = 0; const double share : shares(values)) {
      points += point(100.0 * bin / bins, y.place(share)) + point(100.0 * (bin + 1) / bins, y.place(share));
      ++bin;
    }
    return points + point(100, 0);
  };
  const double mark = std::clamp(x.place(std::log(std::max(threshold, 1e-300))), 0.0, 100.0);
  return {{"title", "Known (blue) and unknown (orange)"},
          {"x_title", "uncertainty; the dashed line is the threshold"},
          {"y_title", "share of videos"},
          {"x_ticks", ticks([&](double share) { return std::format("{:.2g}", std::exp(x.at(share))); })},
          {"y_ticks", percent_ticks(y)},
          {"lines",
           {line("known area", outline(known)), line("unknown area", outline(unknown)),
            line("guide", point(mark, 0) + point(mark, 100))}}};
}

json roc_chart(const RocCurve& curve) {
  std::string points;
  for (const RocCurve::Point& each : curve.points())
    points += point(100 * curve.fpr(each), 100 * curve.tpr(each));
  return {{"title", "ROC curve"},
          {"x_title", "known videos rejected"},
          {"y_title", "unknown videos rejected"},
          {"x_ticks", percent_ticks({})},
          {"y_ticks", percent_ticks({})},
          {"lines", {line("known", points), line("guide", point(0, 0) + point(100, 100))}}};
}

json openness_chart(const std::vector<double>& openness, const std::vector<double>& f1) {
  const Axis x{0, openness.back()};
  std::string points;
  for (size_t i = 0; i < f1.size(); ++i) points += point(x.place(openness[i]), 100 * f1[i]);
  return {{"title", "Macro F1 as unknown classes are added"},
          {"x_title", "openness"},
          {"y_title", "macro F1"},
          {"x_ticks", percent_ticks(x)},
          {"y_ticks", percent_ticks({})},
          {"lines", json::array({line("known", points)})}};
}

/// A row for each true class, known ones first. Column 0 counts the rejected videos.
json confusion(const std::vector<Score>& scores, const std::vector<std::string>& classes, double threshold) {
  std::map<std::string, int> columns;
  for (const std::string& name : classes) columns.emplace(name, columns.size() + 1);
  std::map<std::tuple<Role, int, std::string>, std::map<int, int>> counts;
  for (const Score& score : scores) {
    if (score.split != Role::known && score.split != Role::unknown) continue;
    const int order = score.split == Role::known ? columns.at(score.label) : 0;
    ++counts[{score.split, order, score.label}]
            [score.uncertainty > threshold ? 0 : columns.at(score.predicted)];
  }
  json rows;
  for (const auto& [truth, cells] : counts) {
    const auto& [split, right_column, label] = truth;
    double videos = 0;
    for (const auto& [column, count] : cells) videos += count;
    json row{{"label", label}, {"unknown", split == Role::unknown}};
    for (const auto& [column, count] : cells) {
      row["cells"].push_back({{"column", column},
                              {"count", count},
                              {"right", column == right_column},
                              {"opacity", 0.12 + 0.6 * count / videos}});
    }
    rows.push_back(row);
  }
  return rows;
}

}  // namespace

std::string render_report(const std::vector<Score>& scores, const std::vector<std::string>& classes,
                          const nlohmann::ordered_json& metrics) {
  std::map<Role, std::vector<double>> uncertainties;
  for (const Score& score : scores) uncertainties[score.split].push_back(score.uncertainty);
  const std::vector<double>& known = uncertainties.at(Role::known);
  const std::vector<double>& unknown = uncertainties.at(Role::unknown);
  const double threshold = metrics["threshold"];
  const json data{
      {"metrics", json(metrics)},
      {"classes", classes},
      {"charts",
       {histogram(known, unknown, threshold), roc_chart(RocCurve(known, unknown)),
        openness_chart(metrics["openness_curve"]["openness"], metrics["openness_curve"]["macro_f1"])}},
      {"confusion", confusion(scores, classes, threshold)}};

  inja::Environment templates;
  templates.set_html_autoescape(true);
  templates.add_callback("percent", 1, [](inja::Arguments& value) {
    return value[0]->is_null() ? "-" : std::format("{:.1f}%", 100 * value[0]->get<double>());
  });
  templates.add_callback("digits", 1, [](inja::Arguments& value) {
    return value[0]->is_null() ? "-" : std::format("{:.4g}", value[0]->get<double>());
  });
  return templates.render(page, data);
}

}  // namespace evact
