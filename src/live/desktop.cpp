#include "desktop.h"

#include <opencv2/highgui.hpp>

namespace evact {
namespace {

constexpr const char* title = "evact";

void open() { cv::namedWindow(title, static_cast<int>(cv::WINDOW_NORMAL) | cv::WINDOW_GUI_NORMAL); }

int show(const cv::Mat& bgr, bool is_first) {
  cv::imshow(title, bgr);
  if (is_first) cv::resizeWindow(title, bgr.size());
  const int key = cv::waitKey(1);
  return cv::getWindowProperty(title, cv::WND_PROP_VISIBLE) < 1 ? Desktop::escape : key;
}

}  // namespace

extern "C" const Desktop evact_plugin{open, show, cv::destroyAllWindows};

}  // namespace evact
