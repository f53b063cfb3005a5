#include "evact/models/recipe.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace evact {

double annealing_weight(const Objective& objective, int epoch, int epochs) {
  constexpr double ramp_epochs = 10;
  if (objective.annealing == Annealing::step) return std::min(1.0, epoch / ramp_epochs);
  return std::pow(objective.annealing_start, std::max(0.0, 1 - static_cast<double>(epoch) / epochs));
}

double rate_factor(const Schedule& schedule, int64_t step, int64_t steps_per_epoch) {
  const int64_t epoch = step / steps_per_epoch;
  double factor = 1;
  if (schedule.kind == ScheduleKind::step) {
    for (const int milestone : schedule.milestones) factor *= epoch >= milestone ? schedule.factor : 1;
  } else if (schedule.kind == ScheduleKind::cosine) {
    factor = (1 + std::cos(std::numbers::pi * static_cast<double>(epoch) / schedule.epochs)) / 2;
  }
  if (epoch < schedule.warmup_epochs) {
    const double warmed =
        static_cast<double>(step) / static_cast<double>(schedule.warmup_epochs * steps_per_epoch);
    factor *= std::lerp(schedule.warmup_start, 1.0, warmed);
  }
  return factor;
}

}  // namespace evact
