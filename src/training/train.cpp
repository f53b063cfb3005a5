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
#include "evact/recognition/recogniser.h"
#include "evact/weights/fetch.h"
#include "tensorboard.h"

namespace evact {
namespace {

void check_classes(const Dataset& data, std::string_view videos) {
  const std::vector<int> sizes = data.class_sizes();
  if (const auto empty = std::ranges::find(sizes, 0); empty != sizes.end()) {
    throw Error("{}: the class '{}' has no {}; add some, or leave it out with --exclude", data.source,
                data.classes[empty - sizes.begin()], videos);
  }
  if (sizes.size() < 2) {
    throw Error(
        "{}: training needs at least two classes, and there is {}; give each action a folder or label of its "
        "own",
        data.source, sizes.empty() ? "none" : "only one, '" + data.classes.front() + "'");
  }
}

/// Videos that share a group with training videos would flatter the accuracy and tighten the threshold.
void remove_shared_groups(Dataset& validation, const Dataset& training) {
  std::set<std::string> groups;
  for (const Video& video : training.videos) groups.insert(video.group);
  const size_t removed =
      std::erase_if(validation.videos, [&](const Video& video) { return groups.contains(video.group); });
  if (removed > 0) {
    warn(std::format("{}: {} videos share a group with training videos and are left out", validation.source,
                     removed));
  }
}

Split prepare_data(TrainRequest& request, const ClipLoader& loader, std::vector<Unreadable>& unreadable) {
  const Config& config = request.config;
  check_classes(request.data, "videos");
  if (request.validation) match_classes(*request.validation, request.data.classes);
  unreadable = set_aside_unreadable(request.data, loader, request.threads);
  check_classes(request.data, "readable videos");

  Split split = hold_out(request.data, request.validation ? 0 : config.validation_share, config.seed);
  if (request.validation) {
    split.validation = *request.validation;
    std::ranges::move(set_aside_unreadable(split.validation, loader, request.threads),
                      std::back_inserter(unreadable));
    remove_shared_groups(split.validation, split.training);
  }
  if (config.threshold_source == ThresholdSource::held_out && split.validation.videos.empty()) {
    throw Error(
        "{}: no videos can be held out for the threshold; a class needs videos of two groups or recordings "
        "(see the CSV column 'group'), or give others with --val",
        request.data.source);
  }
  return split;
}

/// Leaves out the folders, so that a run can resume after its data has moved.
std::string fingerprint(const Dataset& training) {
  Sha256 digest;
  digest.add(csv_line(training.classes));
  for (Video video : training.videos) {
    video.path = video.path.filename();
    digest.add(csv_line({video.name(), video.label}));
  }
  return digest.hex();
}

void check_resumable(const Checkpoint& stored, const Run& run) {
  for (const std::string& key : differing_keys(stored.config, run.position.config)) {
    // The starting weights are not read again, and the rest of these leave the state's meaning as it is.
    if (key.starts_with("init.") || key == "train.epochs") continue;
    if (key.starts_with("network.") || key.starts_with("input.") || key == "train.batch" ||
        key == "train.seed") {
      throw Error(
          "{}: the run was started with another '{}'; resume without changing it, or start again with "
          "--overwrite",
          run.folder.string(), key);
    }
    note(std::format("Resuming with a new value of '{}'", key));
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
}

Weights starting_weights(Config& config, const std::vector<std::string>& classes) {
  const auto graph = [&] {
    return describe_network(config.network, static_cast<int>(classes.size()), config.debias);
  };
  Weights weights;
  if (!config.init.empty() && config.init != "none") {
    fs::path path = fetch_weights(config.init);
    if (fs::is_directory(path)) path /= model_file_name;
    const TensorFile file = read_tensor_file(path);
    const auto header = StoredHeader::read_from(file, path);
    config.debias.temporal_kernel = debias_kernel(file.tensors).value_or(config.debias.temporal_kernel);
    weights = take_pretrained(graph(), file.tensors, config.inflation, !header || header->classes == classes,
                              without_secrets(config.init));
  } else if (config.network.frozen_stages >= 0 || config.network.fixed_batch_norm) {
    // Freezing is there to keep pretrained weights; on random ones it would only stop the network learning.
    note("With no pretrained weights, nothing is frozen");
    config.network.frozen_stages = -1;
    config.network.fixed_batch_norm = false;
  }
  initialise_missing(graph(), config.seed, weights);
  return weights;
}

void describe_run(const Run& run, const std::vector<Unreadable>& unreadable) {
  Config config = run.position.config;
  config.init = without_secrets(config.init);
  write_file(run.folder / "config.json", json_text(to_json(config), 2) + "\n");
  write_file(run.folder / "training_videos.csv", to_csv(run.split.training));
  write_file(run.folder / "validation_videos.csv", to_csv(run.split.validation));
  std::string failures = csv_line({"video", "reason"});
  for (const auto& [video, reason] : unreadable) failures += csv_line({video, reason});
  write_file(run.folder / "unreadable_videos.csv", failures);

  note(std::format("{} classes; {} videos to train on, {} for validation, {} unreadable; {} on {} threads",
                   run.position.classes.size(), run.split.training.videos.size(),
                   run.split.validation.videos.size(), unreadable.size(),
                   magic_enum::enum_name(run.compute.precision), run.compute.threads));
  if (config.debias.enabled && std::min<int64_t>(config.batch, std::ssize(run.split.training.videos)) < 4) {
    warn("HSIC needs batches of at least 4 videos, so CED's branches will not act on each other");
  }
}

Weights run_training(Run& run, std::optional<Checkpoint> stored, const std::vector<Unreadable>& unreadable) {
  Config& config = run.position.config;
  const auto classes = static_cast<int>(run.position.classes.size());
  Weights weights = stored ? std::move(stored->state) : starting_weights(config, run.position.classes);
  Trainer trainer(describe_network(config.network, classes, config.debias), weights, config.objective,
                  config.optimiser, run.compute);
  if (stored) {
    trainer.restore(weights);
    run.position.steps = stored->steps;
  } else {
    TensorBoardLog::remove_logs(run.folder);
  }
  weights.clear();
  describe_run(run, unreadable);
  try {
    run_epochs(run, trainer);
  } catch (const Diverged& error) {
    throw Error(
        "{}: in epoch {}, {}; the last good checkpoint, if any, is kept. Lower the rate with --set "
        "optimiser.rate={:g}, and add --resume or --overwrite",
        run.folder.string(), run.position.steps / run.steps_per_epoch() + 1, error.what(),
        config.optimiser.rate / 10);
  }
  return trainer.model_weights();
}

Precision choose_precision(const TrainRequest& request, const std::optional<Checkpoint>& stored) {
  if (request.precision) return *request.precision;
  const bool wanted = stored ? stored->precision == Precision::bf16 : request.config.allow_bf16;
  return wanted && cpu_has_bf16() ? Precision::bf16 : Precision::fp32;
}

}  // namespace

TrainResult train(TrainRequest request) {
  validate(request.config);
  const FolderLock lock(request.folder);
  const fs::path model_path = request.folder / model_file_name;
  for (const fs::path& path : {model_path, checkpoint_path(request.folder)})
    AtomicFile::remove_leftovers(path);
  std::optional<Checkpoint> stored = request.resume ? load_checkpoint(request.folder) : std::nullopt;
  if (!stored && !request.overwrite &&
      (fs::exists(model_path) || fs::exists(checkpoint_path(request.folder)))) {
    throw Error("{} already holds a run; choose another folder, or add {}--overwrite to replace it",
                request.folder.string(), request.resume ? "" : "--resume to go on with it or ");
  }

  TrainResult result;
  const ClipLoader loader(request.config.input);
  Run run{request.folder,
          prepare_data(request, loader, result.unreadable),
          loader,
          {choose_precision(request, stored), request.threads}};
  run.position = {request.config, request.data.classes, fingerprint(run.split.training),
                  run.compute.precision};
  result.training_videos = static_cast<int>(run.split.training.videos.size());
  if (stored) {
    check_resumable(*stored, run);
    const bool finished = stored->steps == run.total_steps() && fs::exists(model_path) &&
                          fs::last_write_time(model_path) >= fs::last_write_time(checkpoint_path(run.folder));
    if (finished) {
      note("The run is already complete; ask for more with --epochs");
      result.model = load_model(model_path);
      return result;
    }
  }

  Weights weights = run_training(run, std::move(stored), result.unreadable);
  result.model = {run.position.config, run.position.classes, std::move(weights)};
  const bool held_out = request.config.threshold_source == ThresholdSource::held_out;
  calibrate(result.model, held_out ? run.split.validation : run.split.training,
            held_out ? Role::calibration : Role::train, loader, run.compute);
  save_model(result.model, model_path);
  return result;
}

std::optional<Config> config_of_run(const fs::path& folder) {
  const auto checkpoint = load_checkpoint(folder);
  return checkpoint ? std::optional(checkpoint->config) : std::nullopt;
}

}  // namespace evact
