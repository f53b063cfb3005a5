#include "evact/openset/intervals.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "evact/core/console.h"
#include "evact/core/random.h"
#include "evact/core/text.h"

namespace evact {
namespace {

std::vector<Rows> groups_of(const Rows& rows) {
  std::vector<Rows> groups;
  std::map<std::string, size_t> positions;
  for (const Score* row : rows) {
    const std::string key = row->group_key();
    const size_t position = key.empty() ? groups.size() : positions.emplace(key, groups.size()).first->second;
    if (position == groups.size()) groups.emplace_back();
    groups[position].push_back(row);
  }
  return groups;
}

Rows draw(const std::vector<Rows>& groups, Random& random) {
  Rows rows;
  for (size_t i = 0; i < groups.size(); ++i) {
    const Rows& group = groups[random.below(static_cast<int>(groups.size()))];
    rows.insert(rows.end(), group.begin(), group.end());
  }
  return rows;
}

double share_of(const Rows& rows, const std::function<bool(const Score&)>& holds) {
  const auto count = std::ranges::count_if(rows, [&](const Score* row) { return holds(*row); });
  return static_cast<double>(count) / static_cast<double>(rows.size());
}

std::string describe_confusions(const Rows& rows) {
  constexpr size_t most = 5;
  std::map<std::string, int> sizes;
  std::map<std::pair<std::string, std::string>, int> mistakes;
  for (const Score* row : rows) {
    ++sizes[row->label];
    if (!is_correct(*row)) ++mistakes[{row->label, row->predicted}];
  }
  std::multimap<int, std::string, std::greater<>> lines;
  for (const auto& [pair, count] : mistakes) {
    lines.emplace(count, printable(std::format("  {} taken for {}: {} of {}", pair.first, pair.second, count,
                                               sizes[pair.first])));
  }
  if (lines.empty()) return "No classes were confused\n";
  while (lines.size() > most) lines.erase(std::prev(lines.end()));
  std::string text = "The commonest confusions:\n";
  for (const auto& [count, line] : lines) text += line + "\n";
  return text;
}

}  // namespace

Rows rows_of(const std::vector<Score>& scores, Role split) {
  Rows rows;
  for (const Score& score : scores) {
    if (score.split == split) rows.push_back(&score);
  }
  return rows;
}

bool is_correct(const Score& score) { return name_key(score.label) == name_key(score.predicted); }

Interval wilson_interval(double share, double trials) {
  constexpr double z = 1.959964;
  const double pull = z * z / trials;
  const double half = std::sqrt(pull * share * (1 - share) + pull * pull / 4);
  return {std::max(0.0, (share + pull / 2 - half) / (1 + pull)),
          std::min(1.0, (share + pull / 2 + half) / (1 + pull))};
}

Interval share_interval(const Rows& rows, const std::function<bool(const Score&)>& holds) {
  const std::vector<Rows> groups = groups_of(rows);
  const auto videos = static_cast<double>(rows.size());
  const double share = share_of(rows, holds);
  double variance = 0;
  for (const Rows& group : groups)
    variance += std::pow((share_of(group, holds) - share) * static_cast<double>(group.size()) / videos, 2);
  // Without any spread there is no telling how far a group's videos agree, so each group counts once.
  const double trials = variance > 1e-18 ? std::min(videos, share * (1 - share) / variance)
                                         : static_cast<double>(groups.size());
  return wilson_interval(share, trials);
}

std::vector<Interval> bootstrap_intervals(
    const Rows& known, const Rows& unknown,
    const std::function<std::vector<double>(const Rows&, const Rows&)>& measure) {
  // Many videos give intervals so narrow that fewer draws do.
  const size_t draws = std::clamp<size_t>(2'000'000 / (known.size() + unknown.size()), 40, 1000);
  const std::vector<Rows> known_groups = groups_of(known);
  const std::vector<Rows> unknown_groups = groups_of(unknown);
  Random random(0, "bootstrap");
  std::vector<std::vector<double>> results;
  for (size_t i = 0; i < draws; ++i) {
    const Rows drawn_known = draw(known_groups, random);
    const std::vector<double> values = measure(drawn_known, draw(unknown_groups, random));
    results.resize(values.size());
    for (size_t m = 0; m < values.size(); ++m) results[m].push_back(values[m]);
  }
  std::vector<Interval> intervals;
  for (std::vector<double>& values : results) {
    std::ranges::sort(values);
    const Interval ends{values[(draws - 1) / 40], values[draws - 1 - (draws - 1) / 40]};
    // Drawing again shows no spread when few groups are perfectly apart, or when there is only one.
    const size_t fewest = std::min(known_groups.size(), unknown_groups.size());
    intervals.push_back(ends[1] - ends[0] > 1e-9 && fewest > 1
                            ? ends
                            : wilson_interval(std::min(values[draws / 2], 1.0), static_cast<double>(fewest)));
  }
  return intervals;
}

std::string describe_expectations(const std::vector<Score>& scores, double threshold) {
  const Rows rows = rows_of(scores, Role::calibration);
  const auto videos = static_cast<double>(rows.size());
  // A new video is as likely to fall into any of the n + 1 gaps between the sorted scores.
  const double accepted = share_of(rows, [&](const Score& score) { return score.uncertainty <= threshold; }) *
                          videos / (videos + 1);
  const auto line = [](const char* title, double share, Interval interval) {
    return std::format("  {:<16}{:5.1f}%  ({:.1f} to {:.1f}%)\n", title, 100 * share, 100 * interval[0],
                       100 * interval[1]);
  };
  return std::format("Expect on new videos, from {} that were held out (95% intervals):\n", rows.size()) +
         line("Accuracy", share_of(rows, is_correct), share_interval(rows, is_correct)) +
         line("Known accepted", accepted,
              wilson_interval(accepted, static_cast<double>(groups_of(rows).size()))) +
         describe_confusions(rows);
}

}  // namespace evact
