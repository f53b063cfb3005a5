#include "contact_sheet.h"

#include <algorithm>
#include <format>

#include "evact/data/pictures.h"

namespace evact {
namespace {

constexpr int frames = 3;
constexpr int columns = 4;
constexpr size_t most_videos = 12;
constexpr size_t most_groups = 100;  // a JPEG ends at 65,500 rows
constexpr int gap = 10;
constexpr int title_height = 40;
constexpr int caption_height = 22;
const cv::Size cell(120, 90);
const cv::Size tile(frames* cell.width + gap, cell.height + caption_height);

cv::Mat draw_band(const std::string& name, const std::vector<Video>& videos, const ClipLoader& loader) {
  const auto shown = static_cast<int>(std::min(videos.size(), most_videos));
  cv::Mat band(title_height + (shown + columns - 1) / columns * tile.height, gap + columns * tile.width,
               CV_8UC3, cv::Scalar::all(255));
  const std::string part = shown < std::ssize(videos) ? std::format(", of which {} are shown", shown) : "";
  draw_text(band,
            std::format("{}: {}{}", name,
                        videos.size() == 1 ? "1 video" : std::format("{} videos", videos.size()), part),
            {gap, title_height - gap}, 20, cv::Scalar::all(0));
  for (int i = 0; i < shown; ++i) {
    const cv::Mat place =
        band(cv::Rect(gap + i % columns * tile.width, title_height + i / columns * tile.height,
                      tile.width - gap, tile.height));
    filmstrip(loader, videos[i], frames, cell).copyTo(place.rowRange(0, cell.height));
    draw_text(place, videos[i].path.filename(), {0, cell.height + 14}, 13, cv::Scalar::all(80));
  }
  return band;
}

}  // namespace

std::string draw_contact_sheet(const Discovery& discovery, const ClipLoader& loader) {
  std::vector<cv::Mat> bands;
  for (const auto& [name, videos] : discovery.groups) {
    if (bands.size() < most_groups) bands.push_back(draw_band(name, videos, loader));
  }
  if (!discovery.ungrouped.empty() || bands.empty())
    bands.push_back(draw_band("Rejected, and in no group", discovery.ungrouped, loader));
  cv::Mat sheet;
  cv::vconcat(bands, sheet);
  return encode_picture(sheet, ".jpg");
}

}  // namespace evact
