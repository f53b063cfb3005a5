#pragma once

#include <set>

#include "evact/comparison/compare.h"
#include "evact/training/train.h"

namespace evact {

/// The backbones of a comparison. Each is fine-tuned once, in a folder named after its videos, its recipe and
/// its seed, whichever methods use it.
class Networks {
 public:
  /// `request` must outlive it.
  explicit Networks(const CompareRequest& request) : request_(request) {}

  /// `data` was prepared for `wanted`.
  TrainedNetwork get(const TrainRequest& wanted, const TrainingData& data, const ClipLoader& loader);

 private:
  TrainedNetwork get_member(TrainRequest wanted, int member, const TrainingData& data,
                            const ClipLoader& loader);

  const CompareRequest& request_;
  /// Without --resume, only these are not trained again.
  std::set<fs::path> trained_;
};

inline const fs::path runs_folder = "runs";

}  // namespace evact
