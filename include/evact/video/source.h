#pragma once

#include <map>
#include <string>

namespace evact {

/// Where frames come from, one after another.
struct Source {
  enum Kind { file, pipe, camera, network };

  /// A camera's number or device, a URL, "-" for standard input, a named pipe or a file.
  static Source parse(const std::string& text);

  /// Whether it can be opened again after a loss.
  bool may_return() const { return kind == camera || kind == network; }

  Kind kind = file;
  /// A path or a URL, which may hold a password.
  std::string address;
  /// What logs, pages and files call it.
  std::string name;
  /// For FFmpeg's demuxer and protocol, such as video_size.
  std::map<std::string, std::string> options;
};

/// A URL without any of the parts in which cameras take passwords. Other text stays as it is.
std::string public_name(const std::string& address);

}  // namespace evact
