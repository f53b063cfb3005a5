#include "window.h"

#include <opencv2/imgproc.hpp>
#include <xcb/xcb.h>

#include "desktop.h"
#include "evact/core/console.h"
#include "evact/core/plugin.h"

namespace evact {
namespace {

const Desktop& desktop() {
  static const auto* const loaded = static_cast<const Desktop*>(load_plugin("desktop"));
  return *loaded;
}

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
  desktop().open();
  return std::unique_ptr<DesktopWindow>(new DesktopWindow);
}

DesktopWindow::~DesktopWindow() { desktop().close(); }

std::optional<char> DesktopWindow::show(const cv::Mat& rgb) {
  cv::Mat bgr;
  cv::cvtColor(rgb, bgr, cv::COLOR_RGB2BGR);
  const int key = desktop().show(bgr, !std::exchange(is_shown_, true));
  if (key == Desktop::escape) return 'q';
  return key > 0 ? std::optional(static_cast<char>(key)) : std::nullopt;
}

}  // namespace evact
