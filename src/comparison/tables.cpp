#include "tables.h"

#include <algorithm>

#include <inja/inja.hpp>

#include "evact/core/console.h"
#include "evact/core/error.h"
#include "evact/core/json.h"
#include "evact/core/text.h"
#include "summary.h"

namespace evact {
namespace {

using Json = nlohmann::ordered_json;
using Cells = std::vector<std::string>;

constexpr std::string_view page =
#include "embedded/comparison.html.inc"
    ;

const std::map<std::string, std::string> titles{{"auroc", "AUROC"},
                                                {"aupr", "AUPR"},
                                                {"average_precision", "Average precision"},
                                                {"fpr95", "FPR95"},
                                                {"fpr95_nearest", "FPR95, nearest"},
                                                {"tpr_at_fpr10", "TPR at 10"},
                                                {"oscr", "OSCR"},
                                                {"aurc", "AURC"},
                                                {"excess_aurc", "E-AURC"},
                                                {"closed_set_accuracy", "Accuracy"},
                                                {"top5_accuracy", "Top 5"},
                                                {"mean_class_accuracy", "Class accuracy"},
                                                {"known_accepted", "Accepted"},
                                                {"unknown_rejected", "Rejected"},
                                                {"balanced_accuracy_at_threshold", "Open Set AUC"},
                                                {"open_macro_f1", "Open maF1"},
                                                {"ece", "ECE"},
                                                {"ece_closed_set", "ECE, closed"},
                                                {"ece_open_set", "ECE, K+1"},
                                                {"ece_open_set_binary", "ECE, 2"},
                                                {"known_uncertainty", "Uncertainty"}};

struct Table {
  std::string title;
  Cells header;
  std::vector<Cells> rows;
  Cells notes;
  /// For each row, the ends of the interval of the leading metric, in percent; or nothing.
  std::vector<std::vector<double>> bars;
  bool is_part = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(Table, title, header, rows, notes, bars, is_part)

double percent(const Json& row, const std::string& column) { return 100 * row.at(column).get<double>(); }

std::string figure(const Json& row, const std::string& metric) {
  if (row.at(metric).is_null()) return "-";
  if (metric == "known_uncertainty") return std::format("{:.3g}", row.at(metric).get<double>());
  const std::string published = "published_" + metric;
  if (!row.contains(published)) return std::format("{:.1f}", percent(row, metric));
  return std::format("{:.2f} [{:.2f}]", percent(row, metric), percent(row, published));
}

std::string difference(const Json& row, const std::string& column) {
  std::string text = std::format("{:+.1f}", percent(row, column));
  if (row.at(column + "_low").is_null()) return text;
  const double low = percent(row, column + "_low");
  const double high = percent(row, column + "_high");
  return std::format("{} ({:+.1f} to {:+.1f}){}", text, low, high, low > 0 || high < 0 ? "*" : " ");
}

Table make_table(const std::vector<Json>& rows, const Experiment& experiment) {
  const Json& first = rows.front();
  const auto count = [&](const char* column) { return first.at(column).get<double>(); };
  const std::string name = first.at("protocol");
  const std::vector<Protocol>& protocols = experiment.protocols;
  const bool is_family = std::ranges::count(protocols, name, &Protocol::name) == 0;
  Table table{.title = std::format("{}: {}{:.0f} known and {:.0f} unknown videos", name,
                                   is_family ? "the mean of protocols with " : "", count("known_videos"),
                                   count("unknown_videos")),
              .header = {"Method"}};
  if (!is_family) {
    const std::string& family = std::ranges::find(protocols, name, &Protocol::name)->family;
    table.is_part = !family.empty() && std::ranges::count(protocols, family, &Protocol::family) > 1;
  }
  Cells metrics = experiment.metrics;
  std::erase_if(metrics, [&](const std::string& metric) {
    return std::ranges::all_of(rows, [&](const Json& row) { return row.at(metric).is_null(); });
  });
  const std::string lead = first.at("auroc").is_null() ? "closed_set_accuracy" : "auroc";
  Cells baselines;
  for (const Json& row : rows) {
    if (rows.size() > 1 && row.contains(difference_column(lead, row.at("method"))))
      baselines.push_back(row.at("method"));
  }

  for (const std::string& metric : metrics) table.header.push_back(titles.at(metric));
  for (const std::string& baseline : baselines)
    table.header.push_back(std::format("{} less {}'s", titles.at(lead), baseline));
  table.header.insert(table.header.end(), {"Train s", "Decide ms", "MB", "Backbones"});
  for (const Json& row : rows) {
    Cells& cells = table.rows.emplace_back(1, row.at("method").get<std::string>());
    for (const std::string& metric : metrics) cells.push_back(figure(row, metric));
    for (const std::string& baseline : baselines)
      cells.push_back(baseline == cells.front() ? "" : difference(row, difference_column(lead, baseline)));
    for (const auto& [cost, digits] :
         {std::pair("train_seconds", 1), {"decide_ms", 2}, {"megabytes", 0}, {"backbones", 0}})
      cells.push_back(std::format("{:.{}f}", row.at(cost).get<double>(), digits));
    table.bars.emplace_back();
    if (!row.at(lead + "_low").is_null())
      table.bars.back() = {percent(row, lead + "_low"), percent(row, lead), percent(row, lead + "_high")};
  }
  if (count("left_out_videos") > 0)
    table.notes.push_back(
        std::format("Unreadable or shorter than the window, and left out: {:.0f}", count("left_out_videos")));
  if (const std::string overlap = first.at("counted_overlap"); !overlap.empty())
    table.notes.push_back("Counted as unknown, though named like known classes: " + overlap);
  return table;
}

std::vector<Table> make_tables(const Json& rows, const Experiment& experiment) {
  nlohmann::ordered_map<std::string, std::vector<Json>> by_protocol;
  for (const Json& row : rows) by_protocol[row.at("protocol").get<std::string>()].push_back(row);
  std::vector<Table> tables;
  for (const auto& [protocol, own] : by_protocol) tables.push_back(make_table(own, experiment));
  return tables;
}

std::string legend(const Experiment& experiment) {
  return std::format(
      "In percent, {}. In round brackets is the 95% interval of a paired difference, with * where it "
      "excludes zero.{}",
      experiment.seeds > 1 ? std::format("as the mean of {} seeds", experiment.seeds) : "of one seed",
      experiment.published.empty()
          ? ""
          : " In square brackets is the published figure for that kind of backbone at full size.");
}

std::string as_text(const Table& table) {
  std::vector<Cells> lines = table.rows;
  lines.insert(lines.begin(), table.header);
  std::vector<size_t> widths(table.header.size());
  for (const Cells& cells : lines)
    std::ranges::transform(widths, cells, widths.begin(), [](size_t width, const std::string& cell) {
      return std::max(width, cell.size());
    });
  std::string text = printable(table.title) + "\n";
  for (const Cells& cells : lines) {
    std::string line = std::format("  {:<{}}", cells.front(), widths.front());
    for (size_t i = 1; i < cells.size(); ++i) line += std::format("  {:>{}}", cells[i], widths[i]);
    text += printable(line) + "\n";
  }
  for (const std::string& note : table.notes) text += printable(note) + "\n";
  return text;
}

}  // namespace

void check_metrics(const std::vector<std::string>& metrics) {
  Cells names;
  for (const auto& [name, title] : titles) names.push_back(name);
  for (const std::string& metric : metrics) {
    if (!titles.contains(metric))
      throw Error("there is no metric '{}'; the metrics are {}", metric, join(names));
  }
}

std::string summarise_comparison(const Json& rows, const Experiment& experiment) {
  std::string text;
  for (const Table& table : make_tables(rows, experiment)) text += table.is_part ? "" : as_text(table) + "\n";
  return text + legend(experiment) + "\n";
}

std::string render_comparison(const Json& rows, const CompareRequest& request) {
  inja::Environment templates;
  templates.set_html_autoescape(true);
  return templates.render(page, {{"tables", make_tables(rows, request.experiment)},
                                 {"legend", legend(request.experiment)},
                                 {"validates", request.validates},
                                 {"shots", request.shots.value_or(0)}});
}

}  // namespace evact
