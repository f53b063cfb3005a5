#pragma once

#include <atomic>

#include "evact/recognition/model.h"
#include "evact/stream/event_files.h"
#include "evact/stream/options.h"
#include "evact/video/source.h"

namespace evact {

/// Recording examples from the first source, and learning from them.
struct Teaching {
  /// Holds a folder for each class.
  fs::path folder;
  /// What the keys 1 to 9 stand for, before the classes of the folder and the model.
  std::vector<std::string> classes;
  /// A command of evact that lacks only its DATA and --negatives. It runs after each example, and the model
  /// that it writes to `learned` then takes over. Without one, examples are only recorded.
  std::vector<std::string> command;
  fs::path learned;
  /// Whether the command adds to a model. A first one needs two classes.
  bool enrolls = false;
};

struct LiveRequest {
  std::vector<Source> sources;
  /// That of the model, or of the one to come.
  Config config;
  Compute compute;
  StreamOptions stream;
  /// Seconds without a frame that count as no signal.
  double timeout = 2;

  bool json = false;
  bool window = true;
  std::vector<fs::path> events;
  fs::path record;
  /// "PORT" or "HOST:PORT"; empty for no server.
  std::string serve;
  fs::path unknown_folder;
  uintmax_t unknown_budget_bytes = 0;
  std::optional<Teaching> teaching;
  /// To resume is to add to the events, and to record under the next free number.
  Existing existing = Existing::refuse;
};

/// Labels the sources on standard output until they have all ended, or SIGINT has set `interrupted`. The
/// files are complete a moment after that, even if a worker takes longer to stop. Call it from the main
/// thread. Without a model, nothing is labelled until one has been learned.
void run_live(const LiveRequest& request, std::optional<Model> model, const std::atomic<bool>& interrupted);

}  // namespace evact
