#pragma once

#include <fstream>
#include <list>

#include "evact/core/files.h"
#include "evact/stream/events.h"

namespace evact {

/// Writes events as JSON lines, CSV or WebVTT, as each file's extension says.
class EventFiles {
 public:
  /// `origin` is what a row calls its stream: "video" or "source". WebVTT has room for one of the `streams`.
  EventFiles(const std::vector<fs::path>& paths, std::string origin, size_t streams, bool overwrite);

  void write(const std::string& stream, const Event& event);
  /// Until this, files of these names stay as they were. From then on, each event is in them at once.
  void publish();

 private:
  enum class Format { json_lines, csv, web_vtt };
  struct File {
    File(Format kind, fs::path name) : format(kind), path(std::move(name)) {}
    void append(const std::string& text);

    Format format;
    fs::path path;
    AtomicFile place{path};
    std::ofstream stream{place.partial_path()};
  };

  std::string origin_;
  std::list<File> files_;
};

}  // namespace evact
