#include "epochs.h"

#include <cmath>

#include "evact/core/console.h"
#include "evact/core/prefetcher.h"
#include "evact/core/time.h"
#include "evact/recognition/recogniser.h"
#include "tensorboard.h"

namespace evact {
namespace {

/// The batches from the run's position on. Each depends only on the seed and its step.
class Batches {
 public:
  explicit Batches(const Run& run)
      : run_(run),
        config_(run.position.config),
        labels_(run.data.split.training.labels()),
        first_step_(run.position.steps),
        batches_(run.total_steps() - first_step_, run.compute.threads, loaders(run) + 1,
                 [this](int64_t i) { return make(first_step_ + i); }) {}

  Batch next() { return batches_.next(); }

 private:
  /// Batches are large, so their number is bounded however many cores there are.
  static int loaders(const Run& run) { return std::clamp(run.compute.threads / 2, 1, 8); }

  static void shuffle_frames(std::span<const float> clip, int frames, std::span<float> twin, Random random) {
    const size_t frame = clip.size() / frames;
    for (float* next = twin.data(); const int t : reordering(frames, random))
      next = std::ranges::copy(clip.subspan(t * frame, frame), next).out;
  }

  Batch make(int64_t step) const {
    const auto videos = static_cast<int>(run_.videos_per_epoch());
    const int64_t epoch = step / run_.steps_per_epoch();
    const std::vector<int> order = Random(config_.seed, "order", epoch).permutation(videos);
    const int64_t first = step % run_.steps_per_epoch() * config_.batch;
    const int64_t count = std::min<int64_t>(config_.batch, videos - first);

    const Augmentation augment = config_.augment_in(epoch);
    const int frames = augment.frames_of(config_.input.clip_length);
    const bool has_twins = config_.objective.loss->needs_twins;
    Batch batch{
        Tensor({has_twins ? 2 * count : count, frames, augment.size, augment.size, Graph::input_channels})};
    for (int64_t i = 0; i < count; ++i) {
      const int video = order[first + i];
      const bool is_known = video < std::ssize(labels_);
      run_.loader.load_for_training(
          is_known ? run_.data.split.training.videos[video] : run_.negative_pieces[video - labels_.size()],
          augment, Random(config_.seed, "sample", epoch * videos + video), batch.clips.row(i));
      batch.labels.push_back(is_known ? labels_[video] : negative_label);
      if (config_.is_regression())
        batch.values.push_back(static_cast<float>(run_.data.split.training.videos[video].value.value_or(0)));
      if (has_twins)
        shuffle_frames(batch.clips.row(i), frames, batch.clips.row(count + i),
                       Random(config_.seed, "twin", epoch * videos + video));
    }
    return batch;
  }

  const Run& run_;
  const Config& config_;
  std::vector<int> labels_;
  int64_t first_step_;
  Prefetcher<Batch> batches_;
};

struct Averages {
  double loss = 0;
  double accuracy = 0;
  double videos = 0;

  void add(const StepReport& report, double count) {
    videos += count;
    loss += (report.loss - loss) * count / videos;
    accuracy += (report.accuracy - accuracy) * count / videos;
  }
};

std::map<std::string, double> curves(const StepReport& report, const StepSettings& settings,
                                     const Config& config) {
  std::map<std::string, double> scalars{{"train/loss", report.loss},
                                        {"train/accuracy", report.accuracy},
                                        {"train/gradient_norm", report.gradient_norm},
                                        {"train/rate", config.optimiser.rate * settings.rate_factor},
                                        {"train/annealing", settings.annealing}};
  for (const auto& [name, value] : report.terms) scalars["loss/" + name] = value;
  return scalars;
}

Averages validate(const Run& run, const Trainer& trainer) {
  const Model model{run.position.config.for_member(0), run.position.classes, trainer.model_weights()};
  const Viewing viewing{model.config.validation_views, Averaging::probabilities};
  Averages averages;
  for (const Score& score : Recogniser(model, run.loader, run.compute)
                                .score(run.data.split.validation, Role::known, viewing)
                                .scores) {
    averages.add({.loss = -std::log(score.label_probability.value_or(1)),
                  .accuracy = score.label_rank == 1 ? 1.0 : 0.0},
                 1);
  }
  return averages;
}

}  // namespace

void save(const Run& run, const Trainer& trainer) {
  Checkpoint checkpoint = run.position;
  checkpoint.state = trainer.state();
  save_checkpoint(checkpoint, run.folder);
}

void run_epochs(Run& run, Trainer& trainer) {
  const Config& config = run.position.config;
  const int64_t per_epoch = run.steps_per_epoch();
  int64_t& step = run.position.steps;
  Batches batches(run);
  TensorBoardLog log(run.folder, step + 1);
  Progress progress("Training", run.total_steps(), step);
  Averages averages;
  Instant saved = now();
  const double origin = processor_seconds() - run.position.processor_seconds;

  while (step < run.total_steps()) {
    const auto epoch = static_cast<int>(step / per_epoch);
    const StepSettings settings{step, rate_factor(config.schedule, step, per_epoch),
                                annealing_weight(config.objective, epoch, config.schedule.epochs),
                                Random(config.seed, "step", step)};
    const Batch batch = batches.next();
    const StepReport report = trainer.step(batch, settings);
    log.add(++step, curves(report, settings, config));
    averages.add(report, static_cast<double>(batch.labels.size()));
    std::string status = std::format("epoch {}/{}: loss {:.3f}", epoch + 1, config.epochs, averages.loss);
    if (!config.is_regression()) status += std::format(", accuracy {:.1f}%", 100 * averages.accuracy);
    progress.update(step, status);

    const bool epoch_ends = step % per_epoch == 0;
    if (epoch_ends || seconds_between(saved, now()) >= 60 * config.checkpoint_minutes) {
      run.position.processor_seconds = processor_seconds() - origin;
      save(run, trainer);
      saved = now();
    }
    if (!epoch_ends) continue;
    if (!run.data.split.validation.videos.empty() && !config.is_regression() &&
        (epoch + 1) % config.validate_every == 0) {
      const Averages result = validate(run, trainer);
      log.add(step, {{"validation/loss", result.loss}, {"validation/accuracy", result.accuracy}});
      status += std::format("; validation loss {:.3f}, accuracy {:.1f}%", result.loss, 100 * result.accuracy);
    }
    note(status);
    averages = {};
  }
}

}  // namespace evact
