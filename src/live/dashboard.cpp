#include "dashboard.h"

#include <algorithm>
#include <cmath>
#include <format>

#include <opencv2/imgproc.hpp>

#include "evact/core/random.h"
#include "evact/data/pictures.h"

namespace evact {
namespace {

const cv::Size tile_size(640, 512);
const cv::Rect picture_area(0, 0, 640, 360);
const cv::Rect title_area(4, 364, 348, 64);
const cv::Rect gauge_area(12, 432, 330, 36);
const cv::Rect guesses_area(366, 372, 262, 90);
const cv::Rect strip_area(12, 476, 616, 24);
constexpr double strip_seconds = 60;

const cv::Scalar background(24, 26, 30);
const cv::Scalar track(52, 56, 64);
const cv::Scalar ink(240, 240, 240);
const cv::Scalar faint_ink(160, 165, 175);
const cv::Scalar accepted(70, 170, 110);
const cv::Scalar rejected(235, 165, 50);
const cv::Scalar alarm(230, 90, 80);

/// The same for a class in every run. Its hues keep clear of red and amber.
cv::Scalar colour_of(const std::string& label) {
  const uint64_t hash = fnv1a(label);
  cv::Mat pixel(1, 1, CV_8UC3, cv::Scalar(static_cast<double>(40 + hash % 120), 150, 150));
  cv::cvtColor(pixel, pixel, cv::COLOR_HSV2RGB);
  return cv::mean(pixel);
}

void fill_share(const cv::Mat& bar, double share, const cv::Scalar& colour) {
  bar.colRange(0, bar.cols).setTo(track);
  bar.colRange(0, cvRound(std::clamp(share, 0.0, 1.0) * bar.cols)).setTo(colour);
}

void draw_picture(const cv::Mat& area, const cv::Mat& picture, bool is_stale) {
  if (picture.empty()) return;
  const double scale = std::min(1.0 * area.cols / picture.cols, 1.0 * area.rows / picture.rows);
  const cv::Size size(cvRound(picture.cols * scale), cvRound(picture.rows * scale));
  cv::Mat place = area({cv::Point((area.cols - size.width) / 2, (area.rows - size.height) / 2), size});
  cv::resize(picture, place, size);
  if (is_stale) place *= 0.25;
}

void draw_title(const cv::Mat& area, const Status& status, const std::string& name) {
  cv::Scalar colour = status.signal == Status::lost ? alarm : faint_ink;
  if (status.decision) colour = status.decision->label ? ink : rejected;
  draw_text(area, status.title(), {8, 36}, 28, colour);
  draw_text(area, status.trouble.empty() ? name : name + ": " + status.trouble, {8, 57}, 12, faint_ink);
}

/// The threshold is in the middle, and for evidence the ends are a hundredth of it and a hundred times it.
void draw_gauge(const cv::Mat& area, const Decision& decision) {
  const double share = std::min(1.0, (1 - decision.margin / std::log(100)) / 2);
  fill_share(area.rowRange(20, 32), std::max(share, 0.02),
             decision.uncertainty > decision.threshold ? rejected : accepted);
  area({area.cols / 2 - 1, 16, 2, 20}).setTo(ink);
  draw_text(area, std::format("uncertainty {:.2g}", decision.uncertainty), {0, 13}, 12, faint_ink);
  draw_text(area, std::format("threshold {:.2g}", decision.threshold), {area.cols / 2, 13}, 12, faint_ink);
}

void draw_guesses(const cv::Mat& area, const Decision& decision) {
  constexpr int number_width = 44;
  for (int top = 0; const auto& [name, probability] : decision.guesses) {
    const cv::Mat row = area.rowRange(top, top + 26);
    fill_share(row, probability, colour_of(name));
    draw_text(row.colRange(0, row.cols - number_width), name, {6, 18}, 14, ink);
    draw_text(row, std::format("{:.0f}%", 100 * probability), {row.cols - number_width + 4, 18}, 14, ink);
    top += 31;
  }
}

/// The present is at the right end.
void draw_strip(cv::Mat area, Status status) {
  area.setTo(track);
  if (!status.ongoing) return;
  status.events.push_back(*status.ongoing);
  const auto column = [&, present = status.ongoing->end](double time) {
    return cvRound(area.cols * std::clamp(1 - (present - time) / strip_seconds, 0.0, 1.0));
  };
  for (const Event& event : status.events) {
    if (column(event.end) <= column(event.start)) continue;
    cv::Mat part = area.colRange(column(event.start), column(event.end));
    const cv::Scalar unlabelled = (event.status == Event::unknown ? rejected : alarm) * 0.6;
    part.setTo(event.status == Event::known ? colour_of(event.label) : unlabelled);
    part.col(0).setTo(background);
    if (part.cols >= 36) draw_text(part, event.title(), {4, 16}, 11, ink);
  }
}

void draw_tile(const cv::Mat& tile, Channel& channel) {
  const Status status = channel.look();
  draw_picture(tile(picture_area), channel.reel.latest().pixels, status.signal != Status::present);
  draw_title(tile(title_area), status, channel.name);
  draw_strip(tile(strip_area), status);
  if (!status.decision) return;
  draw_gauge(tile(gauge_area), *status.decision);
  draw_guesses(tile(guesses_area), *status.decision);
}

}  // namespace

cv::Mat draw_dashboard(Board& board) {
  const auto count = static_cast<int>(board.channels.size());
  const int columns = cvCeil(std::sqrt(count));
  cv::Mat canvas((count + columns - 1) / columns * tile_size.height, columns * tile_size.width, CV_8UC3,
                 background);
  for (int i = 0; i < count; ++i) {
    const cv::Point corner(i % columns * tile_size.width, i / columns * tile_size.height);
    draw_tile(canvas({corner, tile_size}), board.channels[i]);
  }
  if (const std::string banner = board.banner.copy(); !banner.empty()) {
    cv::Mat band = canvas({0, 0, tile_size.width, 32});
    band *= 0.3;
    draw_text(band, banner, {10, 21}, 14, ink);
  }
  return canvas;
}

}  // namespace evact
