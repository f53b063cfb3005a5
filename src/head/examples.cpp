#include "evact/head/examples.h"

#include <algorithm>

#include "evact/core/console.h"
#include "evact/core/text.h"

namespace evact {
namespace {

constexpr int few_videos = 5;
constexpr int pieces_in_a_class = 12;
constexpr double shortest_piece = 2;  // seconds
constexpr size_t digest_length = 16;

}  // namespace

ExampleCollector::ExampleCollector(Model& model, const ClipLoader& loader, const Compute& compute)
    : model_(model), loader_(loader), encoder_(model, loader, compute, Caching::on) {
  for (size_t i = 0; const Example& example : model.examples) {
    next_group_ = std::max(next_group_, example.group + 1);
    positions_[example.digest] = i++;
  }
}

void ExampleCollector::add(const Dataset& dataset, Example::Use use) {
  const std::vector<int> sizes = dataset.class_sizes();
  const std::vector<int> labels = dataset.labels();
  std::vector<Video> videos;
  for (size_t i = 0; const Video& video : dataset.videos) {
    const int size = sizes[labels[i++]];
    const int most = size < few_videos && use == Example::both ? pieces_in_a_class / size : 1;
    std::ranges::move(cut_into_pieces(video, loader_.duration(video), shortest_piece, most),
                      std::back_inserter(videos));
  }
  encode(videos, use, "Encoding " + printable(dataset.source));
}

void ExampleCollector::add_negatives(const std::vector<Video>& videos, Example::Use use) {
  encode(videos, use, "Encoding the negatives");
}

void ExampleCollector::encode(const std::vector<Video>& videos, Example::Use use, const std::string& title) {
  if (videos.empty()) return;
  const ClassIndex classes(model_.classes);
  Progress progress(title, std::ssize(videos));
  int64_t done = 0;
  encoder_.run(videos, model_.config.open_set_views, {}, [&](const Video& video, const Encoding& encoding) {
    progress.update(++done);
    if (!encoding.features) {
      warn("unreadable: " + encoding.failure);
      return unreadable_.push_back({video.name(), encoding.failure});
    }
    const auto [group, is_new] = groups_.emplace(name_key(video.group), next_group_);
    if (is_new) ++next_group_;
    keep({classes.find(video.label).value_or(negative_label), group->second, use,
          loader_.digest(video).substr(0, digest_length), *encoding.features},
         video);
  });
  if (const int repeats = std::exchange(repeats_, 0); repeats > 0) {
    note(std::format("{} videos are copies of others, and count once", repeats));
  }
}

void ExampleCollector::keep(Example example, const Video& video) {
  const auto [position, is_new] = positions_.emplace(example.digest, model_.examples.size());
  if (is_new) return model_.examples.push_back(std::move(example));
  Example& earlier = model_.examples[position->second];
  if (earlier.label == example.label) {
    ++repeats_;
    return;
  }
  const auto name = [&](int label) {
    return label == negative_label ? "a negative" : "'" + model_.classes[label] + "'";
  };
  warn(std::format("{}: the same footage came before as {}; it now counts as {}", video.name(),
                   name(earlier.label), name(example.label)));
  earlier.label = example.label;
}

void thin_out_examples(Model& model) {
  std::vector<Example>& examples = model.examples;
  const auto most = static_cast<size_t>(model.config.head.stored_videos);
  if (examples.size() <= most) return;
  // Each kind gives its first example before any gives its second.
  std::map<std::pair<int, Example::Use>, int> taken;
  std::multimap<int, Example> by_turn;
  for (const int i : Random(model.config.seed, "stored").permutation(static_cast<int>(examples.size()))) {
    by_turn.emplace(taken[{examples[i].label, examples[i].use}]++, examples[i]);
  }
  examples.clear();
  for (auto& [turn, example] : by_turn) {
    if (examples.size() < most) examples.push_back(std::move(example));
  }
}

}  // namespace evact
