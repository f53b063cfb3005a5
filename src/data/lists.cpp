#include "lists.h"

#include <algorithm>
#include <map>
#include <regex>
#include <set>

#include "evact/core/console.h"
#include "evact/core/csv.h"
#include "evact/core/error.h"
#include "evact/core/text.h"
#include "folders.h"

namespace evact {
namespace {

constexpr std::string_view hmdb_mark = "_test_split";

fs::path listed_path(std::string_view written) {
  std::string text(written);
  std::ranges::replace(text, '\\', '/');
  return text;
}

/// A line of the form PATH NUMBER..., in which the path may hold spaces.
struct ListLine {
  std::string place;
  fs::path path;
  std::vector<int> numbers;
};

std::vector<ListLine> parse_lines(const fs::path& file, std::string_view text) {
  std::vector<ListLine> lines;
  int line_number = 0;
  for (std::string_view rest : split_lines(text)) {
    ListLine line{.place = std::format("{}, line {}", file.string(), ++line_number)};
    rest = trim(rest);
    if (rest.empty()) continue;
    for (size_t cut = 0;
         line.numbers.size() < 3 && (cut = rest.find_last_of(" \t,;")) != std::string_view::npos;) {
      const auto number = parse_integer(rest.substr(cut + 1));
      if (!number || *number < 0 || *number > INT32_MAX) break;
      line.numbers.insert(line.numbers.begin(), static_cast<int>(*number));
      rest = rest.substr(0, rest.find_last_not_of(" \t,;", cut) + 1);
    }
    if (rest.size() > 2 && rest.starts_with('"') && rest.ends_with('"'))
      rest = rest.substr(1, rest.size() - 2);
    line.path = listed_path(rest);
    if (!rest.starts_with('#') || has_video_extension(line.path)) lines.push_back(std::move(line));
  }
  return lines;
}

int64_t count_existing(const Dataset& dataset) {
  std::error_code absent;
  return std::ranges::count_if(dataset.videos,
                               [&](const Video& video) { return fs::exists(video.path, absent); });
}

/// Joins the listed paths to the first candidate folder in which one of them exists.
void resolve_paths(Dataset& dataset, const fs::path& list_folder, const DatasetOptions& options) {
  std::vector<fs::path> roots = options.roots;
  if (roots.empty()) {
    // Where the benchmarks' own archives and MMAction2 keep them.
    roots = {list_folder, list_folder / "videos", list_folder / "rawframes", list_folder / "validation",
             list_folder / "training"};
  }
  const auto found = std::ranges::find_if(roots, [&](const fs::path& root) {
    std::error_code absent;
    return fs::exists(root / ".", absent) && std::ranges::any_of(dataset.videos, [&](const Video& video) {
             return fs::exists(root / video.path, absent);
           });
  });
  for (Video& video : dataset.videos)
    video.path = (found == roots.end() ? roots.front() : *found) / video.path;
}

/// Passing over a column "start_time" would quietly turn every part into the whole recording.
void refuse_near_misses(const CsvTable& table, const fs::path& file) {
  const std::vector<std::string>& columns = table.columns();
  for (const auto& [wanted, pattern] : {std::pair{"start", "(.*[^a-z]|time)?(start|begin).*|from"},
                                        {"end", "(.*[^a-z]|time)?(end|stop)([^a-z].*|time|s|sec.*)?|to"},
                                        {"group", "group.*"}}) {
    if (std::ranges::count(columns, wanted) > 0) continue;
    for (const std::string& column : columns) {
      if (!std::regex_match(column.substr(0, 100), std::regex(pattern))) continue;
      throw Error(
          "{}: is the column '{}' meant as '{}'? If so name it that, and otherwise something unlike it",
          file.string(), column, wanted);
    }
  }
}

int count_cell(const CsvTable& table, const CsvRow& row, const char* column) {
  const double value = table.number(row, column).value_or(0);
  if (value < 0 || value > INT32_MAX)
    throw Error("{}: '{}' must be a number from 0 on", table.place(row), column);
  return static_cast<int>(value);
}

double value_cell(const CsvTable& table, const CsvRow& row) {
  // Values are learned in single precision.
  constexpr double largest = 1e15;
  table.required_text(row, "value");
  const double value = table.number(row, "value").value_or(0);
  if (std::abs(value) > largest)
    throw Error("{}: the value is beyond {:g}; choose a larger unit", table.place(row), largest);
  return value;
}

enum class Target { none, label, value };

Dataset from_table(const CsvTable& table, const fs::path& file, Target target) {
  refuse_near_misses(table, file);
  Dataset dataset;
  for (const CsvRow& row : table.rows()) {
    Video video{.path = listed_path(table.required_text(row, "video")),
                .group = table.text(row, "group"),
                .start = table.number(row, "start"),
                .end = table.number(row, "end"),
                .frame_offset = count_cell(table, row, "frame_offset"),
                .frame_count = count_cell(table, row, "frame_count")};
    if (target == Target::label) video.label = table.required_text(row, "label");
    if (target == Target::value)
      std::tie(video.label, video.value) = std::pair(value_label, value_cell(table, row));
    if (video.start.value_or(0) < 0 || (video.end && *video.end <= video.start.value_or(0))) {
      throw Error("{}: start and end must be seconds with 0 <= start < end", table.place(row));
    }
    dataset.videos.push_back(video);
  }
  return dataset;
}

/// Rows of a path and a class name without a header. Moments in Time adds two counts of annotators.
std::optional<Dataset> from_named_rows(const fs::path& file, std::string_view text) {
  for (const char separator : {',', ';', '\t'}) {
    const std::string_view first_line = trim(text).substr(0, trim(text).find_first_of("\r\n"));
    if (first_line.find(separator) == std::string_view::npos) continue;
    const std::vector<CsvRow> rows = parse_csv(text, separator, file.string());
    const auto fits = [](const CsvRow& row) {
      return (row.cells.size() == 2 || row.cells.size() == 4) && has_video_extension(row.cells[0]) &&
             !parse_integer(row.cells[1]);
    };
    if (rows.empty() || !fits(rows.front())) continue;
    Dataset dataset;
    for (const CsvRow& row : rows) {
      if (!fits(row))
        throw Error("{}, line {}: expected a video and its class name, as on the first line", file.string(),
                    row.line);
      dataset.videos.push_back({.path = listed_path(row.cells[0]), .label = row.cells[1]});
    }
    return dataset;
  }
  return {};
}

/// Folder names, if they and the class numbers pair off one to one. That holds for UCF-101's lists, which
/// count from 1, and for MMAction2's, which count from 0, so the base never has to be guessed.
std::optional<std::map<int, std::string>> names_from_folders(const std::vector<ListLine>& lines) {
  std::map<int, std::string> names;
  std::set<std::string> folders;
  for (const ListLine& line : lines) {
    const std::string folder = line.path.parent_path().filename();
    if (folder.empty() || names.emplace(line.numbers.back(), folder).first->second != folder) return {};
    folders.insert(folder);
  }
  return folders.size() == names.size() ? std::optional(names) : std::nullopt;
}

/// The given names under the numbers that the list uses for them.
std::map<int, std::string> number_names(const ClassList& given, const std::vector<ListLine>& lines) {
  const auto [lowest, highest] =
      std::ranges::minmax(lines, {}, [](const ListLine& line) { return line.numbers.back(); });
  const int base = std::min(lowest.numbers.back(), 1);
  if (given.numbers.empty() && base == 1 && highest.numbers.back() < std::ssize(given.names)) {
    throw Error(
        "{}: the list's classes may count from 0 or from 1; write each one's number before its name in the "
        "file of --classes",
        lowest.place);
  }
  std::map<int, std::string> names;
  for (int i = 0; i < std::ssize(given.names); ++i)
    names[given.numbers.empty() ? base + i : given.numbers[i]] = given.names[i];
  return names;
}

std::map<int, std::string> name_numbers(const std::vector<ListLine>& lines, const ClassList& given) {
  const auto from_folders = names_from_folders(lines);
  const ClassIndex index(given.names);
  const auto is_given = [&](const auto& entry) { return given.names.empty() || index.find(entry.second); };
  if (from_folders && std::ranges::all_of(*from_folders, is_given)) return *from_folders;

  const auto all = given.names.empty() ? std::map<int, std::string>() : number_names(given, lines);
  std::map<int, std::string> used;
  for (const ListLine& line : lines) {
    const int number = line.numbers.back();
    if (!all.empty() && !all.contains(number))
      throw Error("{}: the file of --classes has no class {}", line.place, number);
    used[number] = all.empty() ? std::to_string(number) : all.at(number);
  }
  return used;
}

Dataset from_numbered_lines(const std::vector<ListLine>& lines, const DatasetOptions& options) {
  Dataset dataset;
  for (const ListLine& line : lines) {
    const size_t count = line.numbers.size();
    const bool is_video = has_video_extension(line.path);
    if (count != lines.front().numbers.size() || (count == 0 && !(is_video && line.path.has_parent_path())) ||
        (count > 1 && is_video)) {
      throw Error(
          "{}: expected 'VIDEO NUMBER', 'CLASS/VIDEO' or 'FOLDER FRAMES NUMBER', alike on every line; a CSV "
          "needs a header with the columns video and label",
          line.place);
    }
    dataset.videos.push_back({.path = line.path,
                              .label = line.path.parent_path().filename(),
                              .frame_offset = count == 3 ? line.numbers[0] : 0,
                              .frame_count = count > 1 ? line.numbers[count - 2] : 0});
  }
  if (lines.empty() || lines.front().numbers.empty()) return dataset;

  const auto names = name_numbers(lines, options.classes);
  for (const auto& [number, name] : names) dataset.classes.push_back(name);
  for (size_t i = 0; i < lines.size(); ++i) dataset.videos[i].label = names.at(lines[i].numbers.back());
  return dataset;
}

void add_hmdb_class(Dataset& dataset, const fs::path& file, Subset subset) {
  const std::string name = file.filename();
  const std::string label = name.substr(0, name.rfind(hmdb_mark));
  for (const ListLine& line : parse_lines(file, read_text(file))) {
    if (line.numbers.size() != 1 || line.numbers[0] > 2) {
      throw Error("{}: expected a video and a flag: 1 for training, 2 for test or 0 for unused", line.place);
    }
    if (line.numbers[0] == (subset == Subset::train ? 1 : 2))
      dataset.videos.push_back({label / line.path, label});
  }
}

Dataset parse_list(const fs::path& path, std::string_view text, const DatasetOptions& options) {
  std::vector targets{Target::label, Target::value};
  if (options.prefers_values) std::ranges::reverse(targets);
  for (const Target target : options.labelled ? targets : std::vector{Target::none}) {
    std::vector<std::string> columns{"video"};
    if (target != Target::none) columns.emplace_back(target == Target::label ? "label" : "value");
    const auto table = CsvTable::find(text, columns, path);
    if (!table) continue;
    if (target == Target::label && std::ranges::count(table->columns(), "value") > 0)
      note(path.string() + ": its labels are used; --method regression trains on its column 'value' instead");
    return from_table(*table, path, target);
  }
  if (auto named = from_named_rows(path, text)) return std::move(*named);
  return from_numbered_lines(parse_lines(path, text), options);
}

/// Kinetics and Mimetics list parts of YouTube videos. Their downloaders name each file ID_START_END.mp4, and
/// put it in its class's folder or beside all others.
std::optional<Dataset> read_youtube_list(const fs::path& path, std::string_view text,
                                         DatasetOptions options) {
  const auto table = CsvTable::find(text, {"label", "youtube_id", "time_start", "time_end"}, path);
  if (!table) return {};
  const fs::path folder = path.parent_path();
  if (options.roots.empty()) options.roots = {folder, folder / "videos", folder / path.stem()};
  std::optional<Dataset> usual;
  for (const std::string_view spaces : {" ", "_", ""}) {
    Dataset dataset;
    for (const CsvRow& row : table->rows()) {
      const std::string label = table->required_text(row, "label");
      const std::string id = table->required_text(row, "youtube_id");
      const std::string name = std::format("{}_{:06}_{:06}.mp4", id, count_cell(*table, row, "time_start"),
                                           count_cell(*table, row, "time_end"));
      std::string class_folder = spaces.empty() ? "" : label;
      if (!spaces.empty()) std::ranges::replace(class_folder, ' ', spaces.front());
      dataset.videos.push_back({fs::path(class_folder) / name, label, id});
    }
    // A class of one word has the same folder in two layouts, so the one that finds most is taken.
    resolve_paths(dataset, folder, options);
    if (!usual || count_existing(dataset) > count_existing(*usual)) usual = std::move(dataset);
  }
  return usual;
}

}  // namespace

Dataset read_list(const fs::path& path, const DatasetOptions& options) {
  const std::string text = read_text(path);
  if (auto clips = read_youtube_list(path, text, options)) return std::move(*clips);
  Dataset dataset = parse_list(path, text, options);
  resolve_paths(dataset, path.parent_path(), options);
  return dataset;
}

std::optional<Dataset> read_hmdb_splits(const fs::path& path, const DatasetOptions& options) {
  const bool whole = fs::is_directory(path);
  Dataset dataset;
  for (const fs::path& file : whole ? list_folder(path) : std::vector{path}) {
    for (const int split : {1, 2, 3}) {
      const bool wanted = !whole || split == options.split;
      if (wanted && file.string().ends_with(std::format("{}{}.txt", hmdb_mark, split))) {
        add_hmdb_class(dataset, file, options.subset);
      }
    }
  }
  if (dataset.videos.empty()) return {};
  resolve_paths(dataset, whole ? path : path.parent_path(), options);
  return dataset;
}

}  // namespace evact
