#pragma once

#include <array>
#include <functional>

#include "evact/openset/scores.h"

namespace evact {

// 95% intervals. Videos of one group count as dependent.

using Interval = std::array<double, 2>;
using Rows = std::vector<const Score*>;

Rows rows_of(const std::vector<Score>& scores, Role split);
bool is_correct(const Score& score);

/// Wilson's interval for a share that was seen in so many independent trials.
Interval wilson_interval(double share, double trials);

/// For the share of `rows` that `holds` for. The more a group's videos agree, the fewer trials they count as.
Interval share_interval(const Rows& rows, const std::function<bool(const Score&)>& holds);

/// Percentile intervals of the shares that `measure` gives for known and unknown rows, with whole groups
/// drawn again.
std::vector<Interval> bootstrap_intervals(
    const Rows& known, const Rows& unknown,
    const std::function<std::vector<double>(const Rows&, const Rows&)>& measure);

/// What to expect of a model, from the held-out scores that gave it `threshold`, as lines of text.
std::string describe_expectations(const std::vector<Score>& scores, double threshold);

}  // namespace evact
