#pragma once

#include <nlohmann/json.hpp>

#include "support/support.h"

namespace evact::test {

/// A folder with two classes of videos, "data", and a config that trains on them in a second, "tiny.json".
class WithTinyData : public InFolder {
 protected:
  void SetUp() override {
    InFolder::SetUp();
    write_two_classes("data", 7);
    write_file(
        "tiny.json",
        R"({"base": "demo", "network": {"width": 4, "head": "linear"}, "ced.channels": 4, "train.batch": 5,
        "train.epochs": 2, "train.validate_every": 2, "input.short_side": 32, "augment.size": 32,
        "augment.colour_jitter": "steady", "views": {"validation.size": 32, "closed_set.size": 32, "open_set.size": 32}})");
  }

  static Output train(const std::string& arguments) {
    return run_evact("train data --config tiny.json " + arguments);
  }
};

MATCHER(succeeded, "") { return arg.status == 0; }

MATCHER_P2(ended_with, status, part, "") {
  return arg.status == status && arg.err.find(part) != std::string::npos;
}

inline nlohmann::json json_of(const std::string& arguments) {
  const Output output = run_evact(arguments + " --json");
  EXPECT_THAT(output, succeeded());
  return nlohmann::json::parse(output.out);
}

/// The default config on a tiny encoder with random weights, "frozen.json", and two classes, "data".
class WithFrozenEncoder : public InFolder {
 protected:
  void SetUp() override {
    InFolder::SetUp();
    write_moving_classes("data", {"right", "down"}, 8);
    write_file("frozen.json", R"({"init.weights": "none", "input.side_multiple": 8, "views.open_set.size": 64,
        "network": {"width": 32, "layers": 1, "heads": 2, "patch": 8, "position_grid": 4}, "head.epochs": 30})");
  }

  static Output train(const std::string& arguments, const std::string& data = "data") {
    return run_evact("train " + data + " --config frozen.json " + arguments);
  }
};

}  // namespace evact::test
