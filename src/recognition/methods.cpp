#include "evact/recognition/methods.h"

#include <magic_enum/magic_enum.hpp>

#include "evact/core/error.h"
#include "evact/core/json.h"
#include "evact/core/text.h"

namespace evact {
namespace {

using Json = nlohmann::ordered_json;

constexpr int max_bases = 16;

std::string spelling_of(const std::string& name, const Json& definitions) {
  std::vector<std::string> names;
  for (const auto& [defined, keys] : definitions.items()) {
    if (name_key(defined) == name_key(name)) return defined;
    names.push_back(defined);
  }
  throw UsageError("there is no method '{}'; did you mean '{}'? The methods are {}", name,
                   closest(name, names), join(names));
}

void apply(Method& method, const std::string& name, const Json& definitions, int depth) {
  const std::string source = "the method " + name;
  if (depth > max_bases) throw Error("{}: its chain of \"base\" keys never ends", source);
  const Json& definition = definitions.at(spelling_of(name, definitions));
  if (definition.contains("base")) apply(method, definition["base"], definitions, depth + 1);

  if (definition.contains("fixed_threshold")) method.threshold = definition["fixed_threshold"].get<double>();

  Json keys = definition;
  for (const char* special : {"base", "fixed_threshold", "frozen", "fine_tuned"}) keys.erase(special);
  for (const std::string_view backbone : magic_enum::enum_names<Backbone>()) keys.erase(backbone);
  apply_json(method.config, keys, source);
  const NetworkOptions network = method.config.network;
  const std::string_view kind = network.is_frozen() ? "frozen" : "fine_tuned";
  for (const std::string_view section : {kind, magic_enum::enum_name(network.backbone)}) {
    if (definition.contains(section)) apply_json(method.config, definition[section], source);
  }
}

}  // namespace

const Json& built_in_methods() {
  static const Json methods = Json::parse(
#include "embedded/methods.json.inc"
      , nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  return methods;
}

Method apply_method(const Config& config, const std::string& name, const std::vector<std::string>& settings,
                    const Json& definitions) {
  // A method looks at the backbone, which a setting may choose; and the settings have the last word.
  Method method{spelling_of(name, definitions), with_settings(config, settings)};
  try {
    apply(method, method.name, definitions, 0);
  } catch (const Json::exception&) {
    throw Error("the method {}: its definition has the wrong form; see docs/compare.md", method.name);
  }
  method.config = with_settings(method.config, settings);
  return method;
}

}  // namespace evact
