#include <iostream>

#include <magic_enum/magic_enum.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "commands.h"
#include "evact/core/console.h"
#include "evact/core/json.h"
#include "evact/core/text.h"
#include "evact/recognition/model.h"
#include "evact/video/reader.h"

namespace evact::cli {
namespace {

using Json = nlohmann::ordered_json;

enum class Subject { video, data, model };

Subject subject_of(const fs::path& path) {
  if (fs::is_directory(path)) return fs::exists(path / model_file_name) ? Subject::model : Subject::data;
  const std::string extension = lower(path.extension().string());
  if (extension == ".txt" || extension == ".csv" || extension == ".tsv" || extension == ".list")
    return Subject::data;
  return is_tensor_file(path) ? Subject::model : Subject::video;
}

void write_frame(const Probe& probe, const FrameIndex& index) {
  const std::string extension = lower(probe.image.extension().string());
  if (extension != ".png" && extension != ".ppm")
    throw UsageError("--image {}: end it in .png or .ppm", probe.image.string());
  check_replaceable(probe.image, probe.overwrite);
  cv::Mat bgr;
  cv::cvtColor(VideoReader(probe.path, index).frame(probe.frame), bgr, cv::COLOR_RGB2BGR);
  std::vector<uint8_t> bytes;
  cv::imencode(extension, bgr, bytes);
  write_file(probe.image, std::string(bytes.begin(), bytes.end()));
}

Json describe_video(const Probe& probe) {
  const FrameIndex index = index_video(probe.path, Indexing::decode);
  if (!probe.image.empty()) write_frame(probe, index);
  return {{"frames", index.frames()},
          {"width", index.width},
          {"height", index.height},
          {"duration", index.duration},
          {"pixel_aspect", index.pixel_aspect},
          {"codec", index.codec}};
}

Json describe_data(const Probe& probe) {
  const Dataset dataset = probe.data_options.read({{probe.path, Subset::test}}).front();
  if (!probe.csv.empty()) {
    check_replaceable(probe.csv, probe.overwrite);
    write_file(probe.csv, to_csv(dataset));
  }
  std::error_code absent;
  const auto missing = std::ranges::count_if(
      dataset.videos, [&](const Video& video) { return !fs::exists(video.path, absent); });
  Json classes = Json::object();
  for (size_t i = 0; const int size : dataset.class_sizes()) classes[dataset.classes[i++]] = size;
  return {{"videos", dataset.videos.size()}, {"missing", missing}, {"classes", classes}};
}

Json describe_model(const Probe& probe) {
  const Model model = load_model(probe.path);
  int64_t parameters = 0;
  for (const Parameter& parameter : model.graph().parameters) {
    if (parameter.role != Parameter::statistic) parameters += element_count(parameter.shape);
  }
  Json thresholds = Json::array();
  for (const Threshold& threshold : model.thresholds) {
    thresholds.push_back({{"precision", magic_enum::enum_name(threshold.precision)},
                          {"window", threshold.window ? Json(*threshold.window) : Json()},
                          {"value", threshold.value},
                          {"videos", threshold.scores.size()}});
  }
  return {{"classes", model.classes},
          {"parameters", parameters},
          {"thresholds", thresholds},
          {"config", to_json(model.config)}};
}

void print_plainly(const Json& description) {
  for (const auto& [key, value] : description.items()) {
    std::cout << key << ':';
    if (!value.is_structured()) {
      std::cout << ' ' << (value.is_string() ? value.get<std::string>() : json_text(value)) << '\n';
      continue;
    }
    std::cout << '\n';
    for (const auto& [name, item] : value.items()) {
      const std::string text = item.is_string() ? item.get<std::string>() : json_text(item);
      std::cout << "  " << printable(value.is_object() ? std::format("{}: {}", name, text) : text) << '\n';
    }
  }
}

}  // namespace

void Probe::run() const {
  const Subject subject = subject_of(path);
  if (!image.empty() && subject != Subject::video)
    throw UsageError("--image needs a video, which {} is not", path.string());
  if (!csv.empty() && subject != Subject::data)
    throw UsageError("--csv needs a data set, which {} is not", path.string());
  Json description;
  switch (subject) {
    case Subject::video: description = describe_video(*this); break;
    case Subject::data: description = describe_data(*this); break;
    case Subject::model: description = describe_model(*this); break;
  }
  if (json) {
    std::cout << json_text(description) << '\n';
  } else {
    print_plainly(description);
  }
}

}  // namespace evact::cli
