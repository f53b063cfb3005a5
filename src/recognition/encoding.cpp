#include "evact/recognition/encoding.h"

#include <algorithm>

#include <magic_enum/magic_enum.hpp>

#include "evact/core/console.h"
#include "evact/core/json.h"
#include "evact/core/prefetcher.h"
#include "evact/core/sha256.h"
#include "evact/engine/engine.h"
#include "evact/video/reader.h"
#include "feature_cache.h"

namespace evact {
namespace {

// Raise it when the same video, weights and config would give other features.
constexpr std::string_view feature_version = "2";

std::string digest_of(const Model& model, const Graph& encoder, Precision precision) {
  // Keys at their defaults are left out, so that one that is added later does not empty the cache.
  const Config encoding{.network = model.config.network.for_encoding(), .input = model.config.input};
  Sha256 digest;
  digest.add(feature_version).add(magic_enum::enum_name(precision));
  digest.add(json_text(nlohmann::ordered_json::diff(to_json(Config()), to_json(encoding))));
  for (const Parameter& parameter : encoder.parameters) digest.add(model.weights.at(parameter.name).bytes());
  for (const auto& [name, range] : model.weights) {
    if (precision == Precision::int8 && name.starts_with(int8_prefix)) digest.add(range.bytes());
  }
  return digest.hex();
}

struct Encoded {
  std::optional<Tensor> features;
  /// Under which the cache should get them, if they are new to it.
  std::string key;
};

}  // namespace

VideoEncoder::VideoEncoder(Model model, const ClipLoader& loader, const Compute& compute, Caching caching)
    : loader_(loader), threads_(compute.threads) {
  const Graph graph = describe_encoder(model.config.network).graph;

  if (caching == Caching::always || (caching == Caching::on && model.config.network.is_frozen()))
    cache_ = FeatureCache::from_environment();
  if (cache_) digest_ = digest_of(model, graph, compute.precision);
  engine_ = std::make_unique<Engine>(graph, std::move(model.weights), compute);
}

VideoEncoder::~VideoEncoder() = default;

Tensor VideoEncoder::encode(const Video& video, const std::vector<View>& views, int threads) const {
  std::vector<Tensor> rows;
  for (const View& view : views)
    rows.insert(rows.end(), view.copies, engine_->run(view.render(), threads).features);
  Tensor features = stack_rows(rows);
  if (!all_finite(features))
    throw Error("{}: the model's output is not finite; its weights are broken", video.name());
  return features;
}

void VideoEncoder::run(const std::vector<Video>& videos, const Views& views, std::optional<double> window,
                       const std::function<void(const Video&, const Encoding&)>& report) {
  const auto [noise, blur, quality, shuffled] = views.distortion;
  const std::string viewing = std::format("{} {} {} {} {} {} {} {} {}", magic_enum::enum_name(views.sampling),
                                          views.clips, magic_enum::enum_name(views.crops), views.size,
                                          window.value_or(0), noise, blur, quality, shuffled);
  const Lanes lanes(std::ssize(videos), threads_);
  Prefetcher<Encoded> encoded(std::ssize(videos), lanes.count, 8 * lanes.count, [&](int64_t i) -> Encoded {
    std::string key;
    if (cache_) {
      key = Sha256().add(digest_).add(loader_.digest(videos[i])).add(viewing).hex();
      if (std::optional<Tensor> cached = cache_->find(key)) return {std::move(cached)};
    }
    const std::vector<View> seen = loader_.load_views(videos[i], views, window, lanes.threads_each);
    if (seen.empty()) return {};
    return {encode(videos[i], seen, lanes.threads_each), key};
  });
  for (const Video& video : videos) {
    Encoding encoding;
    try {
      const auto [features, key] = encoded.next();
      encoding.features = features;
      if (features && !key.empty()) cache_->store(key, *features);
    } catch (const UnreadableVideo& error) {
      encoding.failure = error.what();
    }
    report(video, encoding);
  }
}

void VideoEncoder::run_through(const Dataset& dataset, const Views& views, std::optional<double> window,
                               const std::function<void(const Video&, const Encoding&)>& report) {
  Progress progress("Encoding " + printable(dataset.source), std::ssize(dataset.videos));
  int64_t done = 0;
  run(dataset.videos, views, window, [&](const Video& video, const Encoding& encoding) {
    if (!encoding.failure.empty()) warn("unreadable: " + encoding.failure);
    report(video, encoding);
    progress.update(++done);
  });
}

}  // namespace evact
