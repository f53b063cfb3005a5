#include "checkpoint.h"

#include <magic_enum/magic_enum.hpp>

#include "evact/core/error.h"
#include "evact/core/text.h"

namespace evact {
namespace {

const std::string kind = "evact-checkpoint";

}  // namespace

void save_checkpoint(const Checkpoint& checkpoint, const fs::path& folder) {
  TensorFile file{checkpoint.state};
  StoredHeader{kind, checkpoint.config, checkpoint.classes}.write_to(file);
  file.metadata["fingerprint"] = checkpoint.fingerprint;
  file.metadata["precision"] = magic_enum::enum_name(checkpoint.precision);
  file.metadata["steps"] = std::to_string(checkpoint.steps);
  file.metadata["processor_seconds"] = number_text(checkpoint.processor_seconds);
  write_safetensors(checkpoint_path(folder), file);
}

std::optional<Checkpoint> load_checkpoint(const fs::path& folder) {
  const fs::path path = checkpoint_path(folder);
  if (!fs::exists(path)) return {};
  TensorFile file = read_tensor_file(path);
  const auto header = StoredHeader::read_from(file, path);
  const auto precision = magic_enum::enum_cast<Precision>(file.metadata["precision"]);
  const int64_t steps = parse_integer(file.metadata["steps"]).value_or(-1);
  if (!header || header->kind != kind || !precision || steps < 0) {
    throw Error("{}: not a checkpoint of evact; start again with --overwrite", path.string());
  }
  return Checkpoint{header->config,
                    header->classes,
                    file.metadata["fingerprint"],
                    *precision,
                    steps,
                    std::move(file.tensors),
                    parse_number(file.metadata["processor_seconds"]).value_or(0)};
}

}  // namespace evact
