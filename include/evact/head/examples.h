#pragma once

#include "evact/recognition/encoding.h"

namespace evact {

/// Turns videos into a model's examples. Footage that the model has already is replaced, so that no video
/// is on both sides of a fold.
class ExampleCollector {
 public:
  /// `model` and `loader` must outlive it.
  ExampleCollector(Model& model, const ClipLoader& loader, const Compute& compute);

  /// Every label must be one of the model's classes. A class of very few videos has the long ones cut up.
  void add(const Dataset& dataset, Example::Use use);
  void add_negatives(const std::vector<Video>& videos, Example::Use use);

  const std::vector<Unreadable>& unreadable() const { return unreadable_; }

 private:
  void encode(const std::vector<Video>& videos, Example::Use use, const std::string& title);
  void keep(Example example, const Video& video);

  Model& model_;
  const ClipLoader& loader_;
  VideoEncoder encoder_;
  int next_group_ = 0;
  std::map<std::string, int> groups_;
  /// Of each example, by its digest.
  std::map<std::string, size_t> positions_;
  int repeats_ = 0;
  std::vector<Unreadable> unreadable_;
};

/// Cuts the model's examples down to `head.stored_videos`, taking from the largest classes first.
void thin_out_examples(Model& model);

}  // namespace evact
