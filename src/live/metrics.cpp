#include "metrics.h"

#include <format>
#include <fstream>

#include <unistd.h>

#include "evact/core/console.h"
#include "evact/core/json.h"

namespace evact {
namespace {

/// Without control characters, JSON escapes just what Prometheus does.
std::string quoted_text(const std::string& text) { return json_text(nlohmann::json(printable(text))); }

std::string heading(std::string_view name, std::string_view type, std::string_view help) {
  return std::format("# HELP {0} {2}\n# TYPE {0} {1}\n", name, type, help);
}

int64_t resident_bytes() {
  int64_t size = 0;
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> size >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

}  // namespace

std::string metrics_text(Board& board) {
  std::vector<std::pair<std::string, Status>> sources;
  for (Channel& channel : board.channels)
    sources.emplace_back("source=" + quoted_text(channel.name), channel.look());

  std::string text;
  const auto add_counter = [&](std::string_view name, int64_t Counters::* counter, std::string_view help) {
    text += heading(name, "counter", help);
    for (const auto& [source, status] : sources)
      text += std::format("{}{{{}}} {}\n", name, source, status.counters.*counter);
  };
  add_counter("evact_frames_total", &Counters::frames, "Frames that were decoded.");
  add_counter("evact_dropped_frames_total", &Counters::dropped_frames,
              "Frames that were left out in order to keep up.");
  add_counter("evact_windows_total", &Counters::windows, "Windows that were labelled.");
  add_counter("evact_skipped_windows_total", &Counters::skipped_windows,
              "Windows that were left out in order to keep up.");
  add_counter("evact_signal_losses_total", &Counters::signal_losses, "Times that the signal was lost.");

  text += heading("evact_signal", "gauge", "Whether frames arrive.");
  for (const auto& [source, status] : sources)
    text += std::format("evact_signal{{{}}} {:d}\n", source, status.signal == Status::present);
  text += heading("evact_label", "gauge", "The label of the moment, while there is one.");
  for (const auto& [source, status] : sources) {
    if (status.decision && status.decision->label)
      text += std::format("evact_label{{{},label={}}} 1\n", source, quoted_text(*status.decision->label));
  }
  text += heading("evact_uncertainty", "gauge", "The smoothed uncertainty, while there is a signal.");
  for (const auto& [source, status] : sources) {
    if (status.decision)
      text += std::format("evact_uncertainty{{{}}} {}\n", source, status.decision->uncertainty);
  }

  text += heading("evact_latency_seconds", "histogram",
                  "From the arrival of a window's last frame to its label.");
  for (const auto& [source, status] : sources) {
    const Counters& counters = status.counters;
    for (size_t i = 0; const double limit : Counters::latency_limits)
      text += std::format("evact_latency_seconds_bucket{{{},le=\"{}\"}} {}\n", source, limit,
                          counters.latencies[i++]);
    text += std::format(
        "evact_latency_seconds_bucket{{{0},le=\"+Inf\"}} {1}\n"
        "evact_latency_seconds_count{{{0}}} {1}\n"
        "evact_latency_seconds_sum{{{0}}} {2}\n",
        source, counters.windows, counters.latency_sum);
  }
  return text + heading("process_resident_memory_bytes", "gauge", "Memory in use.") +
         std::format("process_resident_memory_bytes {}\n", resident_bytes());
}

}  // namespace evact
