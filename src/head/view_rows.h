#pragma once

#include "evact/autograd/trainer.h"
#include "evact/recognition/model.h"

namespace evact {

/// The views of some examples, a row each.
struct ViewRows {
  ViewRows(const std::vector<const Example*>& examples, int class_count);

  int classes;
  Tensor rows;
  /// Empty, unless every example has twins.
  Tensor twins;
  /// Negatives have the label `classes`.
  std::vector<int> labels;
  std::vector<float> values;
};

/// Either the scene's channels of the feature or all others, centred, with each part scaled to its weight.
class Selection {
 public:
  Selection(const ViewRows& views, const std::vector<FeaturePart>& parts, bool scene);

  struct Channel {
    int64_t position;
    float mean;
    float scale;
    bool compared;
  };
  const std::vector<Channel>& channels() const { return channels_; }

  Tensor apply(const Tensor& rows) const;

 private:
  void add(const ViewRows& views, const Tensor& centres, const FeaturePart& part, int64_t first);

  std::vector<Channel> channels_;
};

struct HeadSchedule {
  int batch_rows = 0;
  int64_t least_steps = 0;
  /// Whether the rate falls to zero along a cosine.
  bool falls = false;
};

/// Takes `head.epochs` turns over the rows. Every class, and the negatives, fills as much of each batch.
void train_on_rows(Trainer& trainer, const ViewRows& views, const Config& config,
                   const HeadSchedule& schedule);

}  // namespace evact
