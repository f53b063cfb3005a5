#include "window.h"

#include <opencv2/highgui.hpp>
#include <opencv2/imgproc.hpp>
#include <xcb/xcb.h>

#include "evact/core/console.h"

namespace evact {
namespace {

constexpr const char* title = "evact";
constexpr int escape = 27;

// Qt aborts the process if it cannot reach a display, so it must not be the first to try.
bool has_display() {
  xcb_connection_t* connection = xcb_connect(nullptr, nullptr);
  const bool works = xcb_connection_has_error(connection) == 0;
  xcb_disconnect(connection);
  return works;
}

}  // namespace

std::unique_ptr<DesktopWindow> DesktopWindow::open() {
  if (!has_display()) {
    note("There is no display, so no window is shown; --serve PORT gives a page instead");
    return nullptr;
  }
  setenv("QT_QPA_PLATFORM", "xcb", 1);  // the one that was just tried; Wayland desktops serve it too
  cv::namedWindow(title, static_cast<int>(cv::WINDOW_NORMAL) | cv::WINDOW_GUI_NORMAL);
  return std::unique_ptr<DesktopWindow>(new DesktopWindow);
}

DesktopWindow::~DesktopWindow() { cv::destroyAllWindows(); }

std::optional<char> DesktopWindow::show(const cv::Mat& rgb) {
  cv::Mat bgr;
  cv::cvtColor(rgb, bgr, cv::COLOR_RGB2BGR);
  cv::imshow(title, bgr);
  if (!std::exchange(is_shown_, true)) cv::resizeWindow(title, rgb.size());
  const int key = cv::waitKey(1);
  if (key == escape || cv::getWindowProperty(title, cv::WND_PROP_VISIBLE) < 1) return 'q';
  return key > 0 ? std::optional(static_cast<char>(key)) : std::nullopt;
}

}  // namespace evact
