#include "evact/discovery/discover.h"

#include <algorithm>

#include "cluster.h"
#include "contact_sheet.h"
#include "evact/algebra/algebra.h"
#include "evact/core/console.h"
#include "evact/core/error.h"
#include "evact/core/rows.h"
#include "group_folders.h"

namespace evact {
namespace {

constexpr size_t most_rejected = 20'000;  // their likenesses take 3 GB
constexpr double shrinkage = 0.005;

/// Centres the embeddings, and plays down the ways in which videos of one known class differ.
Tensor comparable(const Tensor& embeddings, const Model& model, int threads) {
  std::vector<Tensor> known;
  std::vector<int> labels;
  for (const Example& example : model.examples) {
    if (example.label == negative_label) continue;
    known.push_back(example.features);
    labels.insert(labels.end(), example.features.shape()[0], example.label);
  }
  const Tensor rows = known.empty() ? embeddings : model.head(threads).observe(stack_rows(known)).embeddings;
  // The origin lies between the rejected videos and the known ones. About their own mean, few videos, or
  // those of a single action, would all point away from each other.
  std::vector<Tensor> around(5 + embeddings.shape()[0] / 3, mean_row(rows));
  around.push_back(embeddings);
  const Tensor origin = mean_row(stack_rows(around));
  Tensor centred(embeddings.shape());
  for (int64_t row = 0; row < embeddings.shape()[0]; ++row) {
    std::ranges::transform(embeddings.row(row), origin.values(), centred.row(row).begin(), std::minus{});
  }
  if (known.empty()) return centred;
  const Tensor centres = class_centres(rows, labels, static_cast<int>(model.classes.size()));
  use_algebra_threads(threads);
  return Whitening(within_class_scatter(rows, labels, centres), shrinkage).apply(centred);
}

}  // namespace

Discovery discover(const Model& model, const DiscoverRequest& request) {
  const Threshold& threshold = model.threshold(request.compute.precision);
  check_output_folder(request);
  const FolderLock lock(request.folder);
  const ClipLoader loader(model.config.input);

  Discovery discovery;
  std::vector<Video> rejected;
  std::vector<Tensor> embeddings;
  Progress progress("Looking for unknown videos", std::ssize(request.videos));
  int64_t done = 0;
  Recogniser(model, loader, request.compute)
      .run(request.videos, {model.config.open_set_views}, [&](const Video& video, const Outcome& outcome) {
        progress.update(++done);
        if (!outcome.opinion) {
          warn("unreadable: " + outcome.failure);
          ++discovery.unreadable;
        } else if (!threshold.rejects(*outcome.opinion)) {
          ++discovery.accepted;
        } else {
          if (rejected.size() == most_rejected)
            throw Error("more than {} videos are rejected; give them in parts", most_rejected);
          rejected.push_back(video);
          embeddings.push_back(outcome.embedding);
        }
      });
  if (discovery.unreadable == std::ssize(request.videos))
    throw Error("none of the videos is readable; they are named above");

  if (!rejected.empty()) {
    for (const std::vector<int>& rows :
         cluster_by_direction(comparable(stack_rows(embeddings), model, request.compute.threads))) {
      if (rows.size() > 1) discovery.groups.push_back({std::format("group_{}", discovery.groups.size() + 1)});
      for (const int row : rows)
        (rows.size() > 1 ? discovery.groups.back().videos : discovery.ungrouped).push_back(rejected[row]);
    }
  }
  // Again, since the user may have put something there while the videos were read.
  check_output_folder(request);
  write_group_folders(discovery, request.folder);
  write_file(request.folder / contact_sheet_name, draw_contact_sheet(discovery, loader));
  return discovery;
}

}  // namespace evact
