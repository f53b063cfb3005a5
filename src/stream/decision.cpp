#include "evact/stream/decision.h"

#include <cmath>
#include <format>

#include "evact/core/json.h"
#include "evact/openset/scores.h"

namespace evact {

double rounded_time(double seconds) { return std::round(1000 * seconds) / 1000; }

nlohmann::ordered_json to_json(const Decision& decision) {
  using Json = nlohmann::ordered_json;
  Json json{{"start", rounded_time(decision.start)},
            {"end", rounded_time(decision.end)},
            {"status", decision.label ? "known" : "unknown"},
            {"label", decision.label ? Json(*decision.label) : Json()},
            {"best_guess", decision.guesses.front().name},
            {"confidence", decision.guesses.front().probability},
            {"uncertainty", decision.uncertainty},
            {"window",
             {{"best_guess", decision.window_guess.name},
              {"confidence", decision.window_guess.probability},
              {"uncertainty", decision.window_uncertainty}}}};
  for (const auto& [name, part] : named_parts(decision.parts)) json[name] = part;
  return json;
}

std::string describe(const Decision& decision) {
  const auto& [guess, confidence] = decision.guesses.front();
  return describe_decision(decision.label, guess, confidence, decision.uncertainty);
}

}  // namespace evact
