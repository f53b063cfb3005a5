#include "charts.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "evact/openset/roc.h"

namespace evact {
namespace {

using nlohmann::json;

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

/// Both sets share one axis, so that their overlap is the true one. It is logarithmic where it can be.
json histogram(const std::vector<double>& known, const std::vector<double>& unknown) {
  const int bins = std::clamp(static_cast<int>(1.5 * std::sqrt(known.size() + unknown.size())), 10, 50);
  const double lowest = std::min(std::ranges::min(known), std::ranges::min(unknown));
  const bool is_logarithmic = lowest > 0;
  const auto scaled = [&](double value) { return is_logarithmic ? std::log(value) : value; };
  const Axis x{scaled(lowest), scaled(std::max(std::ranges::max(known), std::ranges::max(unknown)))};
  const auto shares = [&](const std::vector<double>& values) {
    std::vector<double> result(bins);
    for (const double value : values) {
      result.at(std::min(bins - 1, static_cast<int>(x.place(scaled(value)) * bins / 100))) +=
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
  return {{"title", "Known (blue) and unknown (orange)"},
          {"range", std::format("{} {} {:d}", x.low, x.high, is_logarithmic)},
          {"x_title", "uncertainty; the dashed line is the threshold"},
          {"y_title", "share of videos"},
          {"x_ticks", ticks([&](double share) {
             return std::format("{:.2g}", is_logarithmic ? std::exp(x.at(share)) : x.at(share));
           })},
          {"y_ticks", percent_ticks(y)},
          {"lines", {line("known area", outline(known)), line("unknown area", outline(unknown))}}};
}

json roc_chart(const RocCurve& curve) {
  std::string points;
  for (const RocCurve::Point& each : curve.points())
    points += point(100 * curve.fpr(each), 100 * curve.tpr(each));
  return {{"title", "ROC curve"},
          {"marker", "roc"},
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

json precision_chart(const RocCurve& curve) {
  std::string points;
  for (const RocCurve::Point& each : curve.points())
    points += point(100 * curve.tpr(each), 100 * RocCurve::precision(each));
  return {{"title", "Precision against recall"},
          {"marker", "precision"},
          {"x_title", "unknown videos rejected"},
          {"y_title", "rejected videos that are unknown"},
          {"x_ticks", percent_ticks({})},
          {"y_ticks", percent_ticks({})},
          {"lines", json::array({line("known", points)})}};
}

/// A bar for each bin of confidence. Its colour is the fuller, the more videos it has.
json reliability_chart(const nlohmann::ordered_json& bins) {
  json lines = json::array({line("guide", point(0, 0) + point(100, 100))});
  double most = 1;
  for (const auto& bin : bins) most = std::max(most, bin["videos"].get<double>());
  const double width = 100 / static_cast<double>(bins.size());
  for (double left = -width; const auto& bin : bins) {
    left += width;
    if (bin["videos"] == 0) continue;
    const double height = 100 * bin["accuracy"].get<double>();
    json bar = line("known bar", point(left, 0) + point(left, height) + point(left + width, height) +
                                     point(left + width, 0));
    bar["opacity"] = 0.05 + 0.6 * std::sqrt(bin["videos"].get<double>() / most);
    lines.push_back(bar);
  }
  return {{"title", "Reliability on known videos"},
          {"x_title", "confidence; darker bars hold more videos"},
          {"y_title", "accuracy"},
          {"x_ticks", percent_ticks({})},
          {"y_ticks", percent_ticks({})},
          {"lines", lines}};
}

std::vector<double> uncertainties(const Rows& rows) {
  std::vector<double> values;
  for (const Score* row : rows) values.push_back(row->uncertainty);
  return values;
}

}  // namespace

json draw_charts(const Rows& known, const Rows& unknown, const nlohmann::ordered_json& metrics) {
  const RocCurve curve(uncertainties(known), uncertainties(unknown));
  return {histogram(uncertainties(known), uncertainties(unknown)), roc_chart(curve), precision_chart(curve),
          openness_chart(metrics["openness_curve"]["openness"], metrics["openness_curve"]["macro_f1"]),
          reliability_chart(metrics["reliability"])};
}

}  // namespace evact
