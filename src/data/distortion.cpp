#include "distortion.h"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

namespace evact {

cv::Mat distort(cv::Mat frame, const Distortion& distortion, Random& random) {
  if (distortion.blur > 0) cv::GaussianBlur(std::exchange(frame, {}), frame, {}, distortion.blur);
  if (distortion.noise > 0) {
    cv::Mat noise(frame.size(), CV_32FC3);
    cv::RNG(random.bits())
        .fill(noise, cv::RNG::NORMAL, cv::Scalar::all(0), cv::Scalar::all(distortion.noise));
    cv::add(std::exchange(frame, {}), noise, frame, cv::noArray(), CV_8U);
  }
  if (distortion.quality > 0) {
    cv::Mat bgr;
    cv::cvtColor(frame, bgr, cv::COLOR_RGB2BGR);
    std::vector<uint8_t> bytes;
    cv::imencode(".jpg", bgr, bytes, {cv::IMWRITE_JPEG_QUALITY, distortion.quality});
    frame = cv::imdecode(bytes, cv::IMREAD_COLOR_RGB);
  }
  return frame;
}

}  // namespace evact
