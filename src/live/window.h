#pragma once

#include <memory>
#include <optional>

#include <opencv2/core.hpp>

namespace evact {

/// A window on the desktop. Only the main thread may use it.
class DesktopWindow {
 public:
  /// Null, after a note, if there is no display.
  static std::unique_ptr<DesktopWindow> open();
  ~DesktopWindow();

  /// Gives the key that was pressed since the last picture. Closing the window counts as 'q', as Escape does.
  std::optional<char> show(const cv::Mat& rgb);

 private:
  DesktopWindow() = default;

  bool is_shown_ = false;
};

}  // namespace evact
