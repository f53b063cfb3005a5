#pragma once

#include <opencv2/core.hpp>

namespace evact {

/// The calls that need Qt, which is slow to load, and so in a plugin.
struct Desktop {
  void (*open)();
  /// Gives the key that was pressed, a negative number for none, or `escape` once the window is closed.
  int (*show)(const cv::Mat& bgr, bool is_first);
  void (*close)();

  static constexpr int escape = 27;
};

}  // namespace evact
