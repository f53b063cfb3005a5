#include "evact/data/pictures.h"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

namespace evact {

cv::Mat filmstrip(const ClipLoader& loader, const Video& video, int frames, cv::Size cell) {
  cv::Mat strip = cv::Mat::zeros(cell.height, frames * cell.width, CV_8UC3);
  loader.show(video, {frames, cell.width, cell.height}, [&](int number, const cv::Mat& picture) {
    const cv::Point corner(number * cell.width + (cell.width - picture.cols) / 2,
                           (cell.height - picture.rows) / 2);
    picture.copyTo(strip({corner, picture.size()}));
  });
  return strip;
}

std::string encode_picture(const cv::Mat& picture, const std::string& extension) {
  cv::Mat bgr;
  cv::cvtColor(picture, bgr, cv::COLOR_RGB2BGR);
  std::vector<uint8_t> bytes;
  cv::imencode(extension, bgr, bytes);
  return {bytes.begin(), bytes.end()};
}

}  // namespace evact
