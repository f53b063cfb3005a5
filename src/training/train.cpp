#include "evact/training/train.h"

#include <algorithm>
#include <set>

#include <magic_enum/magic_enum.hpp>

#include "epochs.h"
#include "evact/core/console.h"
#include "evact/core/csv.h"
#include "evact/core/json.h"
#include "evact/core/sha256.h"
#include "evact/core/text.h"
#include "evact/engine/engine.h"
#include "evact/head/examples.h"
#include "evact/recognition/recogniser.h"
#include "evact/weights/fetch.h"
#include "tensorboard.h"
#include "training_data.h"

namespace evact {
namespace {

const fs::path config_file = "config.json";
const fs::path training_list = "training_videos.csv";
const fs::path validation_list = "validation_videos.csv";
const fs::path unreadable_list = "unreadable_videos.csv";

/// Leaves out the folders, so that a run can resume after its data has moved.
std::string fingerprint(const Run& run) {
  Sha256 digest;
  digest.add(csv_line(run.split.training.classes));
  std::vector<Video> videos = run.split.training.videos;
  videos.insert(videos.end(), run.negative_pieces.begin(), run.negative_pieces.end());
  for (Video& video : videos) {
    video.path = video.path.filename();
    digest.add(csv_line({video.name(), video.label}));
  }
  return digest.hex();
}

/// Settings that would change what the stored tensors or the step number mean.
bool is_fixed_for_a_run(const std::string& key) {
  return key.starts_with("network.") || key.starts_with("input.") ||
         std::set<std::string>{
             "ced.enabled",      "ced.channels",   "ced.temporal_kernel",     "ced.shuffled_branch",
             "ced.frame_branch", "optimiser.type", "optimiser.average_decay", "train.batch",
             "train.seed"}
             .contains(key);
}

/// Says whether any setting changes.
bool check_resumable(const Checkpoint& stored, const Run& run) {
  const std::vector<std::string> changes = differing_keys(stored.config, run.position.config);
  for (const std::string& key : changes) {
    if (is_fixed_for_a_run(key)) {
      throw Error(
          "{}: the run was started with another '{}'; resume without changing it, or start again with "
          "--overwrite",
          run.folder.string(), key);
    }
    if (key != "train.epochs") note(std::format("Resuming with a new value of '{}'", key));
  }
  if (stored.fingerprint != run.position.fingerprint) {
    throw Error(
        "{}: the run was started on other training videos; resume on the same, or start again with "
        "--overwrite",
        run.folder.string());
  }
  if (stored.steps > run.total_steps()) {
    throw Error("{}: the run is already past epoch {}; ask for more with --epochs", run.folder.string(),
                run.position.config.epochs);
  }
  return !changes.empty();
}

bool is_from_scratch(const Config& config) { return config.init.empty() || config.init == "none"; }

/// Settles what follows from the starting weights, alike for a new run and a resumed one.
void settle_start(Config& config, const std::optional<Checkpoint>& stored) {
  if (stored) {
    config.init = stored->config.init;
    config.inflation = stored->config.inflation;
    if (!is_from_scratch(config)) config.debias.temporal_kernel = stored->config.debias.temporal_kernel;
  }
  // Freezing is there to keep pretrained weights; on random ones it would only stop the network learning.
  if (is_from_scratch(config)) {
    config.network.frozen_stages = -1;
    config.network.fixed_batch_norm = false;
  }
}

Weights starting_weights(Config& config, const std::vector<std::string>& classes) {
  const auto graph = [&] {
    return describe_network(config.network.for_fine_tuning(), static_cast<int>(classes.size()),
                            config.debias);
  };
  Weights weights;
  if (!is_from_scratch(config)) {
    fs::path path = fetch_weights(config.init);
    if (fs::is_directory(path)) path /= model_file_name;
    const TensorFile file = read_tensor_file(path);
    const auto header = StoredHeader::read_from(file, path);
    config.debias.temporal_kernel = debias_kernel(file.tensors).value_or(config.debias.temporal_kernel);
    weights = take_pretrained(
        graph(), file.tensors, config.inflation,
        !header || (header->classes == classes && header->config.network.head == Head::linear),
        without_secrets(config.init));
  }
  initialise_missing(graph(), config.seed, weights);
  return weights;
}

void write_run_files(const Run& run, const std::vector<Unreadable>& unreadable) {
  Config config = run.position.config;
  config.init = without_secrets(config.init);
  write_file(run.folder / config_file, json_text(to_json(config), 2) + "\n");
  write_file(run.folder / training_list, to_csv(run.split.training));
  write_file(run.folder / validation_list, to_csv(run.split.validation));
  std::string failures = csv_line({"video", "reason"});
  for (const auto& [video, reason] : unreadable) failures += csv_line({video, reason});
  write_file(run.folder / unreadable_list, failures);
}

void announce(const Run& run, const std::vector<Unreadable>& unreadable) {
  const Config& config = run.position.config;

  note(std::format(
      "{} classes; {} videos to train on, {}{} for validation, {} unreadable; {} on {} threads",
      run.position.classes.size(), run.split.training.videos.size(),
      run.negative_pieces.empty() ? "" : std::format("{} negatives, ", run.negative_pieces.size()),
      run.split.validation.videos.size(), unreadable.size(), magic_enum::enum_name(run.compute.precision),
      run.compute.threads));
  if (run.position.classes.size() <= 20) note("The classes are " + join(run.position.classes));
  if (config.debias.enabled && std::min<int64_t>(config.batch, std::ssize(run.split.training.videos)) < 4) {
    warn("HSIC needs batches of at least 4 videos, so CED's branches will not act on each other");
  }
}

/// From here on nothing of an earlier run may pass for this one's.
void remove_earlier_run(const fs::path& folder) {
  fs::remove(folder / model_file_name);
  TensorBoardLog::remove_logs(folder);
}

Weights start_frozen(Run& run, const std::vector<Unreadable>& unreadable) {
  Config& config = run.position.config;
  for (const std::string& key : differing_keys(config, load_config("default"))) {
    for (const char* prefix : {"augment.", "optimiser.", "schedule.", "train.epochs", "train.batch"}) {
      if (key.starts_with(prefix))
        warn(std::format("'{}' has no effect with a frozen backbone; see the keys under 'head'", key));
    }
  }
  Weights weights = starting_weights(config, run.position.classes);
  announce(run, unreadable);
  return weights;
}

/// Gives the model its examples, its thresholds and any distance head.
void finish_model(const Run& run, TrainResult& result) {
  Model& model = result.model;
  const Config& config = model.config;
  const bool refits = config.network.head == Head::distance;
  if (refits || config.head.stored_videos > 0) {
    const Example::Use use =
        config.network.is_frozen() && run.split.validation.videos.empty() ? Example::both : Example::training;
    ExampleCollector collector(model, run.loader, run.compute);
    collector.add(run.split.training, use);
    const size_t trained = model.examples.size();
    collector.add(run.split.validation, Example::validation);
    if (refits && use == Example::training && model.examples.size() == trained)
      throw Error("{}: every validation video is a copy of a training video; give others",
                  run.split.validation.source);
    collector.add_negatives(run.negatives, config.network.is_frozen() ? Example::both : Example::training);
    std::ranges::copy(collector.unreadable(), std::back_inserter(result.unreadable));
  }
  if (refits) {
    result.negatives = refit_head(model, run.compute.threads, run.split.training.source);
  } else {
    const bool held_out = config.threshold_source == ThresholdSource::held_out;
    calibrate(model, held_out ? run.split.validation : run.split.training,
              held_out ? Role::calibration : Role::train, run.loader, run.compute);
  }
  thin_out_examples(model);
}

Weights fine_tune(Run& run, std::optional<Checkpoint> stored, const std::vector<Unreadable>& unreadable) {
  Config& config = run.position.config;
  const auto classes = static_cast<int>(run.position.classes.size());
  Weights weights = stored ? std::move(stored->state) : starting_weights(config, run.position.classes);
  Trainer trainer(describe_network(config.network.for_fine_tuning(), classes, config.debias), weights,
                  config.objective, config.optimiser, run.compute);
  if (stored) {
    trainer.restore(weights);
    run.position.steps = stored->steps;
  } else {
    remove_earlier_run(run.folder);
  }
  weights.clear();
  if (!stored || run.position.steps == run.total_steps()) save(run, trainer);  // the epochs save the others
  write_run_files(run, unreadable);
  announce(run, unreadable);
  try {
    run_epochs(run, trainer);
  } catch (const Diverged& error) {
    throw Error(
        "{}: in epoch {}, {}; the last good checkpoint is kept. Lower the rate with --set "
        "optimiser.rate={:g}, and add --resume",
        run.folder.string(), run.position.steps / run.steps_per_epoch() + 1, error.what(),
        config.optimiser.rate / 10);
  }
  return trainer.model_weights();
}

void check_folder(const TrainRequest& request, bool resumes) {
  const fs::path& folder = request.folder;
  if (std::error_code absent; fs::equivalent(request.data.source, folder / training_list, absent)) {
    throw Error("{} would be written over by this run; copy it, or choose another folder",
                request.data.source);
  }
  if (resumes || request.overwrite) return;
  if (fs::exists(checkpoint_path(folder))) {
    throw Error(
        "{} already holds a run; choose another folder, or add --resume to go on with it or --overwrite to "
        "replace it",
        folder.string());
  }
  for (const fs::path& name : {model_file_name, config_file, training_list, validation_list, unreadable_list})
    check_replaceable(folder / name, false);
}

Precision choose_precision(const TrainRequest& request, const std::optional<Checkpoint>& stored) {
  if (request.precision) return *request.precision;
  return fastest_precision(stored ? stored->precision == Precision::bf16 : request.config.allow_bf16);
}

}  // namespace

TrainResult train(TrainRequest request) {
  validate(request.config);
  const FolderLock lock(request.folder);
  const fs::path model_path = request.folder / model_file_name;
  for (const fs::path& path : {model_path, checkpoint_path(request.folder)})
    AtomicFile::remove_leftovers(path);
  std::optional<Checkpoint> stored = request.resume ? load_checkpoint(request.folder) : std::nullopt;
  check_folder(request, stored.has_value());
  settle_start(request.config, stored);

  TrainResult result;
  const ClipLoader loader(request.config.input);
  Run run{request.folder,
          prepare_data(request, loader, result.unreadable),
          prepare_negatives(request.negatives, loader, request.threads, result.unreadable),
          loader,
          {choose_precision(request, stored), request.threads}};
  for (const Video& video : run.negatives.videos)
    std::ranges::move(cut_negative(video, run.negatives.videos.size(), loader),
                      std::back_inserter(run.negative_pieces));
  run.position = {request.config, request.data.classes, fingerprint(run), run.compute.precision};
  const bool frozen = request.config.network.is_frozen();
  if (stored) {
    const bool changed = check_resumable(*stored, run);
    // A head is soon fitted again, and --val may name other videos than it did.
    const bool finished = !changed && !frozen && !request.validation && stored->steps == run.total_steps() &&
                          fs::exists(model_path) &&
                          fs::last_write_time(model_path) >= fs::last_write_time(checkpoint_path(run.folder));
    if (finished) {
      note("The run is already complete; ask for more with --epochs");
      result.model = load_model(model_path);
      return result;
    }
  }

  Weights weights =
      frozen ? start_frozen(run, result.unreadable) : fine_tune(run, std::move(stored), result.unreadable);
  result.model = {run.position.config, run.position.classes, std::move(weights)};
  finish_model(run, result);
  if (frozen) {
    // Only now, so that a failure leaves the folder as it was. What a retry needs is in the feature cache.
    remove_earlier_run(run.folder);
    save_checkpoint(run.position, run.folder);
    write_run_files(run, result.unreadable);
  }
  save_model(result.model, model_path);
  return result;
}

std::optional<Config> config_of_run(const fs::path& folder) {
  const auto checkpoint = load_checkpoint(folder);
  return checkpoint ? std::optional(checkpoint->config) : std::nullopt;
}

}  // namespace evact
