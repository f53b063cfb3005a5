#include "evact/stream/event_files.h"

#include <cmath>
#include <fstream>
#include <set>

#include "evact/core/console.h"
#include "evact/core/csv.h"
#include "evact/core/error.h"
#include "evact/core/json.h"
#include "evact/core/text.h"

namespace evact {
namespace {

using Json = nlohmann::ordered_json;

std::vector<std::string> columns_for(const std::string& origin) {
  std::vector<std::string> columns{origin, "label", "start", "end", "status", "confidence", "uncertainty"};
  if (origin == "source") columns.emplace_back("time");
  return columns;
}

std::string csv_row(const Json& row) {
  std::vector<std::string> cells;
  for (const Json& value : row) {
    cells.push_back(value.is_string() ? value.get<std::string>() : "");
    if (value.is_number()) cells.back() = json_text(value);
  }
  return csv_line(cells);
}

std::string cue(const Event& event) {
  const auto stamp = [](double seconds) {
    const int64_t ms = std::llround(1000 * seconds);
    return std::format("{:02}:{:02}:{:02}.{:03}", ms / 3'600'000, ms / 60'000 % 60, ms / 1000 % 60,
                       ms % 1000);
  };
  std::string text;
  for (const char letter : printable(event.title())) {
    static const std::map<char, std::string> entities{{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}};
    text += entities.contains(letter) ? entities.at(letter) : std::string(1, letter);
  }
  return std::format("\n{} --> {}\n{}\n", stamp(event.start), stamp(event.end), text);
}

}  // namespace

EventFiles::EventFiles(const std::vector<fs::path>& paths, std::string origin, size_t streams,
                       Existing existing)
    : origin_(std::move(origin)) {
  const std::map<std::string, Format> formats{
      {".jsonl", Format::json_lines}, {".csv", Format::csv}, {".vtt", Format::web_vtt}};
  for (const fs::path& path : std::set(paths.begin(), paths.end())) {
    const auto format = formats.find(lower(path.extension().string()));
    if (format == formats.end())
      throw UsageError("--events {}: end it in .jsonl, .csv or .vtt", path.string());
    if (format->second == Format::web_vtt && streams > 1)
      throw UsageError("--events {}: WebVTT holds one {} only; use .csv or .jsonl", path.string(), origin_);
    File& file = files_.emplace_back(format->second, path);
    std::string header;
    if (file.format == Format::csv) header = csv_line(columns_for(origin_));
    if (file.format == Format::web_vtt) header = "WEBVTT\n";
    if (existing == Existing::resume && fs::exists(path)) {
      if (file.format == Format::web_vtt)
        throw UsageError("--events {}: WebVTT cannot go on after a restart", path.string());
      if (!MappedFile(path).bytes().starts_with(trim(header)))
        throw Error("{}: its columns are not those of events; choose another name", path.string());
      continue;
    }
    check_replaceable(path, existing == Existing::overwrite);
    file.draft.emplace(path);
    file.append(header);
  }
}

void EventFiles::write(const std::string& stream, const Event& event) {
  Json row{{origin_, stream}};
  row.update(to_json(event));
  for (File& file : files_) {
    switch (file.format) {
      case Format::json_lines: file.append(json_text(row) + "\n"); break;
      case Format::csv: file.append(csv_row(row)); break;
      case Format::web_vtt: file.append(cue(event)); break;
    }
  }
}

void EventFiles::publish() {
  for (File& file : files_) {
    if (file.draft) file.draft->commit();
    file.draft.reset();
  }
}

/// The file is opened each time, so that it can be rotated, and is written again once a full disk has room.
void EventFiles::File::append(const std::string& text) const {
  std::fstream stream(draft ? draft->partial_path() : path, std::ios::in | std::ios::app | std::ios::ate);
  // A full disk may have cut the last line short.
  if (stream.tellg() > 0 && stream.seekg(-1, std::ios::end).get() != '\n') stream << '\n';
  if (!(stream << text << std::flush))
    throw Error("{}: cannot write: {}", path.string(), std::generic_category().message(errno));
}

}  // namespace evact
