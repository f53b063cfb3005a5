#include <map>

#include "evact/core/error.h"
#include "evact/core/files.h"
#include "evact/core/json.h"
#include "evact/core/text.h"
#include "evact/recognition/config.h"

namespace evact {
namespace {

using Json = nlohmann::ordered_json;

constexpr int max_nesting = 16;

const std::map<std::string, std::string_view>& built_in() {
  static const std::map<std::string, std::string_view> configs{
#include "embedded/configs.inc"
  };
  return configs;
}

Json parse_json(std::string_view text, const std::string& source) {
  const auto limit_nesting = [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > max_nesting) throw Error("{}: it nests deeper than {} levels", source, max_nesting);
    return true;
  };
  try {
    return Json::parse(text, limit_nesting, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw Error("{}: not valid JSON: {}", source, message.substr(message.find("] ") + 2));
  }
}

/// Gathers the "compare" objects of the chain of bases in `experiment`. `new_base` replaces the first base
/// that has none.
Config load(const std::string& name, const fs::path& folder, int depth, Json& experiment,
            const std::string& new_base) {
  if (depth > max_nesting) throw Error("{}: its chain of \"base\" keys never ends", name);
  const bool is_built_in = built_in().contains(name);
  const fs::path path = folder / name;
  if (!is_built_in && !fs::exists(path)) {
    std::vector<std::string> names;
    for (const auto& [known, text] : built_in()) names.push_back(known);
    throw Error("{}: there is no such config file; the built-in configs are {}", path.string(), join(names));
  }
  const std::string source = is_built_in ? name : path.string();
  Json keys = parse_json(is_built_in ? built_in().at(name) : read_text(path), source);
  if (!new_base.empty() && !keys.contains("compare")) return load(new_base, {}, depth + 1, experiment, "");

  Config config;
  if (keys.contains("base")) {
    if (!keys["base"].is_string()) throw Error("{}: 'base' must be the name of a config", source);
    config = load(keys["base"], path.parent_path(), depth + 1, experiment, new_base);
    keys.erase("base");
  } else if (!is_built_in) {
    config = load("default", {}, depth + 1, experiment, new_base);
  }
  if (keys.contains("compare")) {
    if (!keys["compare"].is_object())
      throw Error("{}: 'compare' must be an object, in curly brackets", source);
    experiment.update(keys["compare"], /*merge_objects=*/true);
    keys.erase("compare");
  }
  apply_json(config, keys, source);
  return config;
}

}  // namespace

Config load_config(const std::string& name_or_path) {
  Json unused;
  return load(name_or_path, {}, 0, unused, "");
}

std::pair<Config, Json> load_experiment_config(const std::string& name_or_path, const std::string& base) {
  Json experiment = Json::object();
  Config config = load(name_or_path, {}, 0, experiment, base);
  return {std::move(config), std::move(experiment)};
}

void apply_setting(Config& config, const std::string& setting) {
  const size_t equals = setting.find('=');
  if (equals == std::string::npos) throw UsageError("--set {}: write it as KEY=VALUE", setting);
  const std::string key(trim(setting.substr(0, equals)));
  const std::string text = setting.substr(equals + 1);
  Json value = text;
  if (Json::accept(lower(text))) value = parse_json(Json::accept(text) ? text : lower(text), "--set");
  try {
    apply_json(config, Json::object({{key, value}}), "--set");
  } catch (const Error& error) {
    throw UsageError("{}", error.what());
  }
}

Config with_settings(Config config, const std::vector<std::string>& settings) {
  for (const std::string& setting : settings) apply_setting(config, setting);
  return config;
}

}  // namespace evact
