#include "examples.h"

#include <algorithm>

#include <magic_enum/magic_enum.hpp>

#include "evact/core/error.h"
#include "evact/core/json.h"

namespace evact {
namespace {

const std::string key = "examples";

}  // namespace

void write_examples(const std::vector<Example>& examples, TensorFile& file) {
  if (examples.empty()) return;
  nlohmann::json table;
  std::vector<Tensor> features;
  for (const Example& example : examples) {
    table.push_back({example.label, example.group, magic_enum::enum_name(example.use), example.digest,
                     example.features.shape()[0]});
    features.push_back(example.features);
  }
  file.metadata[key] = json_text(table);
  file.tensors[key] = stack_rows(features);
}

std::vector<Example> take_examples(TensorFile& file, int classes, int64_t channels) {
  if (!file.metadata.contains(key)) return {};
  const auto require = [](bool holds) {
    if (!holds) throw Error("its examples do not fit the network");
  };
  const Tensor rows = file.tensors[key];
  file.tensors.erase(key);
  require(rows.shape().size() == 2 && rows.shape()[1] == channels && all_finite(rows));

  std::vector<Example> examples;
  int64_t taken = 0;
  for (const nlohmann::json& row : nlohmann::json::parse(file.metadata[key])) {
    const auto use = magic_enum::enum_cast<Example::Use>(row.at(2).get<std::string>());
    const int label = row.at(0);
    const int group = row.at(1);
    const int64_t views = row.at(4);
    require(use && label >= negative_label && label < classes && group >= 0 && group < 1 << 30 && views > 0 &&
            views <= rows.shape()[0] - taken);
    const Tensor features({views, channels});
    std::copy_n(rows.row(taken).data(), features.size(), features.data());
    examples.push_back({label, group, use.value_or(Example::both), row.at(3), features});
    taken += views;
  }
  return examples;
}

}  // namespace evact
