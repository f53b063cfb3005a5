#include "fit.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "costs.h"
#include "evact/autograd/trainer.h"
#include "evact/autograd/whitening.h"
#include "evact/head/scatter.h"

namespace evact {
namespace {

constexpr int batch_rows = 256;

/// The views of the examples, a row each. Negatives have the label `classes`.
struct ViewRows {
  Tensor rows;
  std::vector<int> labels;
  int classes;

  double known() const {
    return static_cast<double>(std::ssize(labels) - std::ranges::count(labels, classes));
  }
};

/// Some of the feature's channels, centred, with each part scaled to its weight.
class Selection {
 public:
  Selection(const ViewRows& views, const Tensor& centres, const std::vector<FeaturePart>& parts, bool scene) {
    int64_t first = 0;
    for (const FeaturePart& part : parts) {
      if ((part.use == FeaturePart::scene) == scene) add(views, centres, part, first);
      first += part.channels;
    }
  }

  struct Channel {
    int64_t position;
    float mean;
    float scale;
    bool compared;
  };
  const std::vector<Channel>& channels() const { return channels_; }

  Tensor apply(const Tensor& rows) const {
    Tensor selected({rows.shape()[0], std::ssize(channels_)});
    for (int64_t row = 0; row < rows.shape()[0]; ++row) {
      const std::span<const float> values = rows.row(row);
      std::ranges::transform(channels_, selected.row(row).begin(), [&](const Channel& channel) {
        return (values[channel.position] - channel.mean) * channel.scale;
      });
    }
    return selected;
  }

 private:
  void add(const ViewRows& views, const Tensor& centres, const FeaturePart& part, int64_t first) {
    // The mean of the classes' centres, so that a large class is not taken for the norm.
    std::vector<float> mean(part.channels);
    for (int label = 0; label < views.classes; ++label) {
      for (int64_t c = 0; c < part.channels; ++c)
        mean[c] += centres.row(label)[first + c] / static_cast<float>(views.classes);
    }
    double squares = 0;
    for (int64_t row = 0; row < std::ssize(views.labels); ++row) {
      if (views.labels[row] == views.classes) continue;
      const std::span<const float> values = views.rows.row(row).subspan(first);
      for (int64_t c = 0; c < part.channels; ++c) squares += std::pow(values[c] - mean[c], 2);
    }
    // The floor keeps rounding errors in a part that never varies from being blown up.
    const auto scale = static_cast<float>(part.weight / std::sqrt(squares / views.known() + 1e-6));
    for (int64_t c = 0; c < part.channels; ++c)
      channels_.push_back({first + c, mean[c], scale, part.use == FeaturePart::compared});
  }

  std::vector<Channel> channels_;
};

/// Trains a linear layer with the evidential loss. Every class, and the negatives, fills as much of each
/// batch.
Weights train_linear(const ViewRows& views, const Config& config, int threads) {
  std::vector<std::vector<int>> rows_of(views.classes + 1);
  for (int row = 0; const int label : views.labels) rows_of[label].push_back(row++);
  if (rows_of.back().empty()) rows_of.pop_back();

  const int64_t channels = views.rows.shape()[1];
  const Graph graph = describe_head(channels, views.classes, Head::linear);
  Weights zeros;
  for (const Parameter& parameter : graph.parameters) zeros[parameter.name] = Tensor(parameter.shape, 0);
  // The rows are whitened and scaled, so one rate suits all data.
  Trainer trainer(graph, zeros, config.objective,
                  {.rate = 1, .weight_decay = config.head.weight_decay, .clip = 1, .average_decay = 0.95},
                  {Precision::fp32, threads});

  const int64_t steps_per_epoch = (std::ssize(views.labels) + batch_rows - 1) / batch_rows;
  Batch batch{Tensor({batch_rows, channels}), std::vector<int64_t>(batch_rows)};
  Random random(config.seed, "head");
  size_t turn = 0;
  for (int64_t step = 0; step < config.head.epochs * steps_per_epoch; ++step) {
    for (int i = 0; i < batch_rows; ++i) {
      const auto label = static_cast<int>(turn++ % rows_of.size());
      const std::vector<int>& rows = rows_of[label];
      std::ranges::copy(views.rows.row(rows[random.below(static_cast<int>(rows.size()))]),
                        batch.clips.row(i).begin());
      batch.labels[i] = label == views.classes ? negative_label : label;
    }
    const auto epoch = static_cast<int>(step / steps_per_epoch);
    trainer.step(batch,
                 {.step = step, .annealing = annealing_weight(config.objective, epoch, config.head.epochs)});
  }
  return trainer.model_weights();
}

/// How far a class's centre lifts its own logit above the others, on average.
double mean_margin(const Tensor& kernel, const Tensor& centres) {
  const int64_t classes = kernel.shape()[0];
  const Tensor usual = mean_row(kernel);
  double sum = 0;
  for (int64_t k = 0; k < classes; ++k)
    sum += dot(kernel.row(k), centres.row(k)) - dot(usual.values(), centres.row(k));
  return sum / static_cast<double>(classes - 1);
}

/// The root mean square of the known rows' lengths, in the channels that distances are measured in.
double compared_spread(const std::vector<FeaturePart>& parts) {
  double squares = 0;
  for (const FeaturePart& part : parts)
    squares += part.use == FeaturePart::compared ? part.weight * part.weight : 0;
  return std::sqrt(squares);
}

/// A class that was seen in few groups has a less typical centre and less evidence, and would lose its own
/// videos to the larger classes.
void favour_small_classes(const Tensor& bias, const std::vector<const Example*>& examples) {
  std::map<int, std::set<int>> groups;
  for (const Example* example : examples) groups[example->label].insert(example->group);
  for (int label = 0; float& value : bias.values())
    value += 1 / static_cast<float>(groups[label++].size() + 1);
}

}  // namespace

Weights fit_head(const std::vector<const Example*>& examples, int classes, const Config& config,
                 int threads) {
  ViewRows views{.classes = classes};
  std::vector<Tensor> features;
  for (const Example* example : examples) {
    features.push_back(example->features);
    views.labels.insert(views.labels.end(), example->features.shape()[0],
                        example->label == negative_label ? classes : example->label);
  }
  views.rows = stack_rows(features);
  const int64_t width = views.rows.shape()[1];

  const std::vector<FeaturePart> parts = describe_encoder(config.network).parts;
  const Tensor plain_centres = class_centres(views.rows, views.labels, classes + 1);
  const Selection selection(views, plain_centres, parts, false);
  const Tensor rows = selection.apply(views.rows);
  const Tensor centres = class_centres(rows, views.labels, classes + 1);
  // What differs within a class says nothing of it, and what goes with the scene is not to be trusted.
  const Tensor with_scene =
      cross_products(Selection(views, plain_centres, parts, true).apply(views.rows), rows);
  set_length(with_scene, config.head.scene_penalty);
  const Whitening whitening(stack_rows({within_class_scatter(rows, views.labels, centres), with_scene}),
                            config.head.shrinkage, threads);

  // Rows whose squared length is the number of classes make the decay as strong for 2 classes as for 100.
  views.rows = whitening.apply(rows);
  const double gain = std::sqrt(classes * static_cast<double>(views.labels.size()) /
                                std::max(sum_of_squares(views.rows), 1e-12));
  multiply(views.rows, gain);
  const Weights linear = train_linear(views, config, threads);
  const Tensor kernel = whitening.fold_into(linear.at(classifier_name + ".weight"));
  multiply(kernel, gain);
  const double margin = std::max(mean_margin(kernel, centres), 1e-3);

  // All scaling and centring is folded into the weights, which then act on the plain feature.
  const Tensor weight({classes, width}, 0);
  const Tensor bias = linear.at(classifier_name + ".bias");
  const Tensor scale({width}, 0);
  const Tensor scaled_centres({classes, width}, 0);
  const auto distance_unit = static_cast<float>(config.head.distance_weight / compared_spread(parts));
  for (int64_t c = 0; const auto& [position, mean, factor, compared] : selection.channels()) {
    if (compared) scale.data()[position] = factor * distance_unit;
    for (int k = 0; k < classes; ++k) {
      weight.row(k)[position] = kernel.row(k)[c] * factor;
      bias.data()[k] -= weight.row(k)[position] * mean;
      if (compared) scaled_centres.row(k)[position] = (centres.row(k)[c] + mean * factor) * distance_unit;
    }
    ++c;
  }
  multiply(weight, 1 / margin);
  multiply(bias, 1 / margin);
  favour_small_classes(bias, examples);
  Weights head{{classifier_name + ".weight", weight},
               {classifier_name + ".bias", bias},
               {distance_name + ".scale", scale},
               {distance_name + ".centres", scaled_centres}};
  head.merge(fit_scene_cost(examples, parts, config.head.foreign_scene_weight));
  head.merge(fit_stillness_cost(examples, parts));
  return head;
}

void rescale_head(const Weights& head, double factor, double offset) {
  for (const auto& [name, tensor] : head) {
    if (!name.starts_with(scene_distance_name)) multiply(tensor, factor);
  }
  for (float& value : head.at(classifier_name + ".bias").values()) value += static_cast<float>(offset);
}

}  // namespace evact
