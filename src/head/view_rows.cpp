#include "view_rows.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "evact/core/rows.h"

namespace evact {

ViewRows::ViewRows(const std::vector<const Example*>& examples, int class_count) : classes(class_count) {
  std::vector<Tensor> features;
  std::vector<Tensor> shuffled;
  for (const Example* example : examples) {
    features.push_back(example->features);
    if (example->twins.size() > 0) shuffled.push_back(example->twins);
    const int64_t views = example->features.shape()[0];
    labels.insert(labels.end(), views, example->label == negative_label ? classes : example->label);
    values.insert(values.end(), views, example->value);
  }
  rows = stack_rows(features);
  if (shuffled.size() == features.size()) twins = stack_rows(shuffled);
}

Selection::Selection(const ViewRows& views, const std::vector<FeaturePart>& parts, bool scene) {
  const Tensor centres = class_centres(views.rows, views.labels, views.classes + 1);
  int64_t first = 0;
  for (const FeaturePart& part : parts) {
    if ((part.use == FeaturePart::scene) == scene) add(views, centres, part, first);
    first += part.channels;
  }
}

Tensor Selection::apply(const Tensor& rows) const {
  Tensor selected({rows.shape()[0], std::ssize(channels_)});
  for (int64_t row = 0; row < rows.shape()[0]; ++row) {
    const std::span<const float> values = rows.row(row);
    std::ranges::transform(channels_, selected.row(row).begin(), [&](const Channel& channel) {
      return (values[channel.position] - channel.mean) * channel.scale;
    });
  }
  return selected;
}

void Selection::add(const ViewRows& views, const Tensor& centres, const FeaturePart& part, int64_t first) {
  // The mean of the classes' centres, so that a large class is not taken for the norm.
  std::vector<float> mean(part.channels);
  for (int label = 0; label < views.classes; ++label) {
    for (int64_t c = 0; c < part.channels; ++c)
      mean[c] += centres.row(label)[first + c] / static_cast<float>(views.classes);
  }
  double squares = 0;
  double known = 0;
  for (int64_t row = 0; row < std::ssize(views.labels); ++row) {
    if (views.labels[row] == views.classes) continue;
    squares += squared_distance(views.rows.row(row).subspan(first, part.channels), mean);
    ++known;
  }
  // The floor keeps rounding errors in a part that never varies from being blown up.
  const auto scale = static_cast<float>(part.weight / std::sqrt(squares / known + 1e-6));
  for (int64_t c = 0; c < part.channels; ++c)
    channels_.push_back({first + c, mean[c], scale, part.use == FeaturePart::compared});
}

void train_on_rows(Trainer& trainer, const ViewRows& views, const Config& config,
                   const HeadSchedule& schedule) {
  std::vector<std::vector<int>> rows_of(views.classes + 1);
  for (int row = 0; const int label : views.labels) rows_of[label].push_back(row++);
  if (rows_of.back().empty()) rows_of.pop_back();

  const int size = schedule.batch_rows;
  const int epochs = config.head.epochs;
  const int64_t steps =
      std::max(schedule.least_steps, epochs * ((std::ssize(views.labels) + size - 1) / size));
  const bool has_twins = config.objective.loss->needs_twins && views.twins.size() > 0;
  Batch batch{Tensor({has_twins ? 2 * size : size, views.rows.shape()[1]}), std::vector<int64_t>(size),
              std::vector<float>(size)};
  Random random(config.seed, "head");
  size_t turn = 0;
  for (int64_t step = 0; step < steps; ++step) {
    for (int i = 0; i < size; ++i) {
      const auto label = static_cast<int>(turn++ % rows_of.size());
      const int row = rows_of[label][random.below(static_cast<int>(rows_of[label].size()))];
      std::ranges::copy(views.rows.row(row), batch.clips.row(i).begin());
      if (has_twins) std::ranges::copy(views.twins.row(row), batch.clips.row(size + i).begin());
      batch.labels[i] = label == views.classes ? negative_label : label;
      batch.values[i] = views.values[row];
    }
    const double done = static_cast<double>(step) / static_cast<double>(steps);
    trainer.step(batch, {step, schedule.falls ? (1 + std::cos(std::numbers::pi * done)) / 2 : 1,
                         annealing_weight(config.objective, static_cast<int>(step * epochs / steps), epochs),
                         Random(config.seed, "step", step)});
  }
}

}  // namespace evact
