#pragma once

#include <list>

#include "evact/core/files.h"
#include "evact/stream/events.h"

namespace evact {

/// What to do about a result that exists.
enum class Existing { refuse, overwrite, resume };

/// Writes events as JSON lines, CSV or WebVTT, as each file's extension says.
class EventFiles {
 public:
  /// `origin` is what a row calls its stream: "video" or "source". WebVTT has room for one of the `streams`.
  EventFiles(const std::vector<fs::path>& paths, std::string origin, size_t streams, Existing existing);

  void write(const std::string& stream, const Event& event);
  /// Only its first call counts. Until then, files of these names stay as they were. From then on, each event
  /// is in them at once.
  void publish();

 private:
  enum class Format { json_lines, csv, web_vtt };
  struct File {
    void append(const std::string& text) const;

    Format format;
    fs::path path;
    /// Until a new file is published.
    std::optional<AtomicFile> draft;
  };

  std::string origin_;
  std::list<File> files_;
};

}  // namespace evact
