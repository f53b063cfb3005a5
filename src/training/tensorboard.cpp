#include "tensorboard.h"

#include <bit>
#include <chrono>

#include <crc32c/crc32c.h>

#include "evact/core/error.h"

namespace evact {
namespace {

constexpr std::string_view file_prefix = "events.out.tfevents.";
constexpr std::string_view file_suffix = ".evact";

// The few fields of TensorFlow's event.proto and summary.proto that a curve needs.
enum EventField { wall_time = 1, step_number = 2, file_version = 3, summary = 5, session_log = 7 };
enum InnerField { summary_value = 1, value_tag = 1, value_number = 2, session_status = 1 };
enum WireType { varint = 0, fixed64 = 1, delimited = 2, fixed32 = 5 };
constexpr int session_start = 1;

template <class Number>
std::string raw(Number value) {
  const auto bytes = std::bit_cast<std::array<char, sizeof value>>(value);
  return {bytes.begin(), bytes.end()};
}

std::string base128(uint64_t value) {
  std::string bytes;
  for (; value > 0x7F; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

std::string field(int number, WireType type, const std::string& content) {
  return base128(number << 3 | type) + (type == delimited ? base128(content.size()) : "") + content;
}

std::string with_checksum(const std::string& bytes) {
  return bytes + raw<uint32_t>(std::rotr(crc32c::Crc32c(bytes), 15) + 0xA282EAD8);
}

double now() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace

TensorBoardLog::TensorBoardLog(const fs::path& folder, int64_t first_step)
    : path_(folder / std::format("{}{:.3f}{}", file_prefix, now(), file_suffix)),
      file_(path_, std::ios::binary) {
  write_event(0, field(file_version, delimited, "brain.Event:2"));
  write_event(first_step,
              field(session_log, delimited, field(session_status, varint, base128(session_start))));
}

void TensorBoardLog::add(int64_t step, const std::map<std::string, double>& scalars) {
  std::string values;
  for (const auto& [tag, value] : scalars) {
    values += field(
        summary_value, delimited,
        field(value_tag, delimited, tag) + field(value_number, fixed32, raw(static_cast<float>(value))));
  }
  write_event(step, field(summary, delimited, values));
}

void TensorBoardLog::write_event(int64_t step, const std::string& content) {
  const std::string event =
      field(wall_time, fixed64, raw(now())) + field(step_number, varint, base128(step)) + content;
  file_ << with_checksum(raw<uint64_t>(event.size())) << with_checksum(event) << std::flush;
  if (!file_) throw Error("{}: cannot write; is the disk full?", path_.string());
}

void TensorBoardLog::remove_logs(const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(file_prefix) && name.ends_with(file_suffix)) fs::remove(entry);
  }
}

}  // namespace evact
