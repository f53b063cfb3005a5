#include "evact/video/source.h"

#include <algorithm>
#include <array>

#include "evact/core/error.h"
#include "evact/core/files.h"
#include "evact/core/text.h"

namespace evact {

std::string public_name(const std::string& address) {
  const size_t scheme = address.find("://");
  if (scheme == std::string::npos) return address;
  const std::string start = address.substr(0, scheme + 3);
  std::string rest = address.substr(start.size());
  // Some cameras take "user=NAME&password=WORD" in the path, and people leave any sign in a password.
  const size_t parameters = rest.find_first_of("?#=&;");
  if (const size_t at = rest.rfind('@'); at != std::string::npos) {
    if (parameters < at) return start + "...";  // the host cannot be told from the end of a password
    return start + rest.substr(at + 1, parameters - (at + 1));
  }
  return start + rest.substr(0, parameters);
}

Source Source::parse(const std::string& text) {
  if (text == "-") return {pipe, text, "stdin"};
  if (const size_t end = text.find("://"); end != std::string::npos) {
    constexpr std::array schemes{"rtsp", "rtsps", "http", "https", "rtmp", "rtmps", "tcp", "udp"};
    const std::string scheme = lower(text.substr(0, end));
    if (std::ranges::count(schemes, scheme) == 0) {
      throw UsageError("{}: a URL must start with one of {}", public_name(text),
                       join({schemes.begin(), schemes.end()}));
    }
    return {network, scheme + text.substr(end), public_name(text)};
  }
  const std::string path = parse_integer(text).value_or(-1) >= 0 ? "/dev/video" + text : text;
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error && path.starts_with("/dev/"))
    throw Error("{}: there is no such camera; 'ls /dev/video*' lists those that are plugged in", path);
  // It may be a URL that has lost its start.
  if (error) throw Error("{}: {}", public_name("://" + path).substr(3), error.message());
  if (fs::is_directory(status))
    throw Error("{}: this is a folder; 'evact predict --timeline' takes those", path);
  if (fs::is_character_file(status)) return {camera, path, path};
  return {fs::is_regular_file(status) ? file : pipe, path, path};
}

}  // namespace evact
