#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "evact/core/tensor.h"
#include "evact/data/dataset.h"
#include "evact/data/pipeline.h"

namespace evact {

class Footage;
class IndexCache;

/// One clip under one crop. The views of a video share their 8-bit frames, and only one at a time need be
/// held as floats.
struct View {
  /// How many of the video's views are exactly this one.
  int copies = 1;
  /// Gives the normalised clip as 1,T,H,W,C.
  std::function<Tensor()> render;
};

/// Turns videos into network input. Threads may share one. Bad footage throws UnreadableVideo.
class ClipLoader {
 public:
  explicit ClipLoader(const Preprocessing& options);
  ~ClipLoader();

  /// Writes one augmented clip as T,H,W,C. It depends on nothing but the video and `random`.
  void load_for_training(const Video& video, const Augmentation& augmentation, Random random,
                         std::span<float> clip) const;

  /// With `window`, only the video's centred seconds are seen, and a shorter video gives no views.
  std::vector<View> load_views(const Video& video, const Views& views,
                               std::optional<double> window = {}) const;

  /// Throws unless the video can be indexed and decoded.
  void check(const Video& video) const;

 private:
  void with_footage(const Video& video, const std::function<void(Footage&)>& use) const;

  Preprocessing options_;
  std::unique_ptr<IndexCache> indexes_;
};

struct Unreadable {
  std::string video;
  /// Starts with the file's name.
  std::string reason;
};

/// Checks every video. Those that fail are named on stderr, removed from `dataset` and returned.
std::vector<Unreadable> set_aside_unreadable(Dataset& dataset, const ClipLoader& loader, int threads);

}  // namespace evact
