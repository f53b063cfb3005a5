#include "evact/data/loader.h"

#include <algorithm>
#include <ranges>

#include "distortion.h"
#include "evact/core/console.h"
#include "evact/core/prefetcher.h"
#include "evact/core/sha256.h"
#include "evact/data/framing.h"
#include "footage.h"
#include "transforms.h"

namespace evact {
namespace {

using Frames = std::map<int, cv::Mat>;

/// Decodes each frame of `clips` once, in rising order, and keeps what `prepare` makes of it.
Frames read_frames(Footage& footage, const std::vector<Clip>& clips, int threads,
                   const std::function<cv::Mat(const cv::Mat&)>& prepare) {
  Frames frames;
  for (const Clip& clip : clips) {
    for (const int number : clip) frames[number];
  }
  const auto numbers = std::views::keys(frames);
  footage.expect({numbers.begin(), numbers.end()}, threads);
  for (auto& [number, frame] : frames) frame = prepare(footage.frame(number));
  return frames;
}

Tensor render_clip(const Frames& frames, const Clip& clip, const cv::Rect& crop,
                   const Preprocessing& options) {
  std::vector<cv::Mat> pictures;
  for (const int number : clip) pictures.push_back(frames.at(number));
  return render(pictures, crop, options).reshaped({1, std::ssize(clip), crop.height, crop.width, 3});
}

}  // namespace

ClipLoader::ClipLoader(const Preprocessing& options)
    : options_(options), files_(std::make_unique<FileCache>()) {
  prepare_for_pixels();
}

ClipLoader::~ClipLoader() = default;

void ClipLoader::load_for_training(const Video& video, const Augmentation& augmentation, Random random,
                                   std::span<float> clip) const {
  with_footage(video, *files_, options_, [&](Footage& footage) {
    const Sampler sampler{augmentation.sampling, options_.clip_length, options_.frame_interval};
    const Clip whole = sample_for_training(sampler, footage.frames(), random).front();
    Clip numbers;
    for (size_t t = 0; t < whole.size(); t += augmentation.frame_step) numbers.push_back(whole[t]);
    const cv::Size size = resized_size(footage.size(), options_.correct_aspect ? footage.pixel_aspect() : 1,
                                       augmentation.resize_first ? options_.short_side : 0);
    const cv::Rect crop = random_crop(size, augmentation, random);
    const bool flip = random.chance(augmentation.flip);
    const auto jitter = draw_colour_jitter(augmentation.colour_jitter, options_.clip_length, random);

    const Frames frames = read_frames(footage, {numbers}, 1, [&](const cv::Mat& frame) {
      const cv::Size sides(augmentation.size, augmentation.size);
      cv::Mat square = resize(resize(frame, size, crop, options_.antialias), sides, {{}, sides}, false);
      if (flip) cv::flip(square, square, 1);
      return square;
    });
    const size_t frame_size = clip.size() / numbers.size();
    for (size_t t = 0; t < numbers.size(); ++t) {
      normalise(frames.at(numbers[t]), options_, &clip[t * frame_size], jitter[t]);
    }
  });
}

std::vector<View> ClipLoader::load_views(const Video& video, const Views& views, std::optional<double> window,
                                         int threads) const {
  std::vector<View> result;
  with_footage(video, *files_, options_, [&](Footage& footage) {
    if (window && !footage.keep_centre(*window)) return;
    const bool dense = views.sampling == Sampling::dense;
    const Sampler sampler{views.sampling,          options_.clip_length, options_.frame_interval,
                          dense ? 1 : views.clips, views.clips,          options_.shortest_clip};
    const std::vector<Clip> clips = sample_for_test(sampler, footage.frames());
    const Framing framing(video.path, footage.size(), footage.pixel_aspect(), options_, views);
    const std::vector<cv::Rect>& crops = framing.crops();
    Random random(0, "distortion");
    const auto frames =
        std::make_shared<const Frames>(read_frames(footage, clips, threads, [&](const cv::Mat& frame) {
          return distort(framing.prepare(frame), views.distortion, random);
        }));

    // Short videos repeat clips, and square ones repeat crops.
    std::map<std::tuple<Clip, int, int>, int> copies;
    for (const Clip& clip : clips) {
      for (const cv::Rect& crop : crops) ++copies[{clip, crop.x, crop.y}];
    }
    for (const auto& [view, count] : copies) {
      auto [clip, x, y] = view;
      if (views.distortion.shuffled) {
        const std::vector<int> order = reordering(static_cast<int>(clip.size()), Random(random.bits()));
        std::ranges::transform(order, clip.begin(), [ordered = clip](int t) { return ordered[t]; });
      }
      const cv::Rect crop({x, y}, crops.front().size());
      result.push_back(
          {count, [=, options = options_] { return render_clip(*frames, clip, crop, options); }});
      for (const int number : clip) result.back().times.push_back(footage.time_of(number));
    }
  });
  return result;
}

void ClipLoader::show(const Video& video, const Showing& showing,
                      const std::function<void(int, const cv::Mat&)>& show) const {
  int next = 0;  // a second attempt goes on where the first stopped
  with_footage(video, *files_, options_, [&](Footage& footage) {
    const cv::Size2d upright(footage.size().width * footage.pixel_aspect(), footage.size().height);
    const double scale = std::min(showing.width / upright.width, showing.height / upright.height);
    const auto even = [&](double side) { return std::max(1, static_cast<int>(side * scale / 2 + 1e-6)) * 2; };
    const cv::Size size(even(upright.width), even(upright.height));
    for (; next < showing.count; ++next) {
      show(next, resize(footage.frame_at((next + 0.5) / showing.count), size, {{}, size}, true));
    }
  });
}

double ClipLoader::duration(const Video& video) const {
  return Footage(video, *files_, Indexing::fast, options_).duration();
}

std::string ClipLoader::digest(const Video& video) const {
  duration(video);  // what is not footage is refused for its own reason, and before it is read to the end
  const std::string part = std::format(" {} {} {} {}", video.start.value_or(0), video.end.value_or(0),
                                       video.frame_offset, video.frame_count);
  return Sha256().add(files_->digest(video.path)).add(part).hex();
}

void ClipLoader::check(const Video& video) const {
  with_footage(video, *files_, options_, [](Footage& footage) { footage.check(); });
}

std::vector<Unreadable> set_aside_unreadable(Dataset& dataset, const ClipLoader& loader, int threads) {
  const std::vector<Video> videos = std::exchange(dataset.videos, {});
  Prefetcher<std::string> reasons(std::ssize(videos), threads, 4 * threads, [&](int64_t i) -> std::string {
    try {
      loader.check(videos[i]);
      return "";
    } catch (const UnreadableVideo& error) {
      return error.what();
    }
  });
  std::vector<Unreadable> unreadable;
  Progress progress("Checking videos", std::ssize(videos));
  for (int64_t i = 0; i < std::ssize(videos); ++i) {
    if (std::string reason = reasons.next(); reason.empty()) {
      dataset.videos.push_back(videos[i]);
    } else {
      warn("unreadable: " + reason);
      unreadable.push_back({videos[i].name(), std::move(reason)});
    }
    progress.update(i + 1);
  }
  return unreadable;
}

}  // namespace evact
