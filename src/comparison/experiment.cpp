#include "evact/comparison/experiment.h"

#include <algorithm>
#include <set>

#include "evact/core/error.h"
#include "evact/core/json.h"
#include "evact/core/text.h"
#include "result_files.h"

namespace evact {
namespace {

using Json = nlohmann::ordered_json;

/// Hands out an object's values, and notices keys that nobody asked for.
class Fields {
 public:
  explicit Fields(Json object) : left_(std::move(object)) {
    if (!left_.is_object()) throw Error("{} must be an object, in curly brackets", json_text(left_));
  }

  template <class Type>
  void take(const char* key, Type& value) {
    asked_.emplace_back(key);
    if (!left_.contains(key)) return;
    try {
      value = left_[key].get<Type>();
    } catch (const Json::exception&) {
      throw Error("'{}' has the wrong form; see docs/compare.md", key);
    }
    left_.erase(key);
  }

  template <class Number>
  void take(const char* key, Number& value, double lowest, double highest) {
    auto number = static_cast<double>(value);
    take(key, number);
    if (number < lowest || number > highest) throw Error("'{}' must be from {} to {}", key, lowest, highest);
    value = static_cast<Number>(number);
  }

  void check_all_taken() const {
    if (!left_.empty())
      throw Error("there is no key '{}'; did you mean '{}'?", left_.begin().key(),
                  closest(left_.begin().key(), asked_));
  }

 private:
  Json left_;
  std::vector<std::string> asked_;
};

Protocol read_protocol(const Json& json) {
  Protocol protocol;
  Fields fields(json);
  fields.take("name", protocol.name);
  fields.take("family", protocol.family);
  fields.take("train", protocol.train);
  fields.take("known", protocol.known);
  fields.take("unknown", protocol.unknown);
  fields.take("negatives", protocol.negatives);
  fields.take("validation_unknown", protocol.validation_unknown);
  fields.take("hold_out", protocol.hold_out);
  fields.take("exclude_unknown", protocol.exclude_unknown);
  fields.take("keep_overlap", protocol.keep_overlap);
  fields.take("parts", protocol.parts, 1, 1000);
  double window = 0;
  fields.take("window", window, 0, 3600);
  if (window > 0) protocol.window = window;
  fields.take("noise", protocol.distortion.noise, 0, 255);
  fields.take("blur", protocol.distortion.blur, 0, 100);
  fields.take("quality", protocol.distortion.quality, 0, 100);
  fields.take("shuffled", protocol.distortion.shuffled);
  fields.check_all_taken();
  if (protocol.name.empty()) throw Error("each protocol needs a name");
  return protocol;
}

void read_experiment(Experiment& experiment, const Json& json) {
  Fields fields(json);
  Json own = Json::object();
  fields.take("define", own);
  Json definitions = built_in_methods();
  definitions.update(own, /*merge_objects=*/true);
  experiment.definitions = std::make_shared<const Json>(std::move(definitions));
  fields.take("methods", experiment.methods);
  fields.take("baselines", experiment.baselines);
  fields.take("metrics", experiment.metrics);
  fields.take("seeds", experiment.seeds, 1, 100);
  fields.take("classes", experiment.classes);

  std::vector<Json> protocols;
  fields.take("protocols", protocols);
  if (!protocols.empty()) experiment.protocols.clear();
  std::set<std::string> folders;
  for (const Json& each : protocols) {
    const std::string& name = experiment.protocols.emplace_back(read_protocol(each)).name;
    if (!folders.insert(file_name_for(name)).second) throw Error("two protocols are named like '{}'", name);
  }
  for (const Protocol& protocol : experiment.protocols) {
    if (std::ranges::count(experiment.protocols, protocol.family, &Protocol::name) > 0)
      throw Error("'{}' names both a protocol and a family", protocol.family);
  }

  std::map<std::string, std::map<std::string, std::vector<std::vector<double>>>> published;
  fields.take("published", published);
  for (const auto& [backbone, methods] : published) {
    for (const auto& [method, lists] : methods) {
      for (size_t i = 0; i < std::min(lists.size(), experiment.protocols.size()); ++i)
        experiment.published[backbone][method][experiment.protocols[i].name] = lists[i];
    }
  }
  fields.check_all_taken();
}

/// A score whose statistics need held-out videos cannot run where the threshold is fitted on training videos.
bool can_run(const Method& method, bool has_negatives) {
  const Config& config = method.config;
  return !config.is_regression() && (has_negatives || !config.objective.loss->needs_negatives) &&
         (config.threshold_source == ThresholdSource::held_out || !config.score.kind->needs_held_out);
}

/// Each once. "all", or no name, stands for every method that `is_among_all`.
std::vector<Method> make_methods(const Experiment& experiment,
                                 const std::function<Method(const std::string&)>& make,
                                 const std::function<bool(const Method&)>& is_among_all) {
  std::vector<Method> methods;
  const auto add = [&](const Method& method) {
    for (const Method& other : methods) {
      if (other.name == method.name) return;
      if (file_name_for(other.name) == file_name_for(method.name))
        throw Error("two methods are named like '{}'", method.name);
    }
    if (method.config.is_regression())
      throw Error("the method {} gives a number; compare takes those that give a class", method.name);
    try {
      validate(method.config);
    } catch (const Error& error) {
      throw Error("the method {}: {}", method.name, error.what());
    }
    methods.push_back(method);
  };
  const std::vector<std::string> all{"all"};
  for (const std::string& name : experiment.methods.empty() ? all : experiment.methods) {
    if (name_key(name) != "all") {
      add(make(name));
      continue;
    }
    for (const auto& [defined, keys] : experiment.definitions->items()) {
      if (const Method method = make(defined); is_among_all(method)) add(method);
    }
  }
  return methods;
}

}  // namespace

void Experiment::keep_protocols(const std::vector<std::string>& names) {
  std::vector<std::string> present;
  for (const Protocol& protocol : protocols) present.push_back(protocol.name);
  const auto is_named = [](const Protocol& protocol, const std::string& name) {
    return name_key(name) == name_key(protocol.name) || name_key(name) == name_key(protocol.family);
  };
  for (const std::string& name : names) {
    if (std::ranges::none_of(protocols, [&](const Protocol& protocol) { return is_named(protocol, name); }))
      throw UsageError("there is no protocol '{}'; the config has {}", name, join(present));
  }
  std::erase_if(protocols, [&](const Protocol& protocol) {
    return std::ranges::none_of(names, [&](const std::string& name) { return is_named(protocol, name); });
  });
}

Experiment load_experiment(const std::string& name_or_path, const std::string& base) {
  const auto [config, json] = load_experiment_config(name_or_path, base);
  Experiment experiment{config};
  try {
    read_experiment(experiment, json);
  } catch (const std::exception& error) {
    throw Error("{}: in 'compare', {}", name_or_path, error.what());
  }
  return experiment;
}

std::string training_recipe(const Config& config) {
  Config trained = config.for_member(0);
  trained.seed = 0;
  if (!trained.debias.enabled) {
    trained.debias = {};
    trained.objective.hsic_form = {};
  }
  Json keys = to_json(trained);
  for (const char* later : {"views", "score", "head", "threshold"}) keys.erase(later);
  for (const char* watching : {"validate_every", "checkpoint_minutes"}) keys["train"].erase(watching);
  return json_text(keys);
}

std::vector<Method> choose_methods(const Experiment& experiment, const std::vector<std::string>& settings,
                                   bool has_negatives) {
  const auto make = [&](const std::string& name) {
    return apply_method(experiment.config, name, settings, *experiment.definitions);
  };
  // Unless asked for more, fine-tuning stops at the three networks that most methods share.
  std::set<std::string> usual;
  for (const char* name : {"default", "dear", "softmax"}) usual.insert(training_recipe(make(name).config));
  const bool is_limited = experiment.methods.empty() && !make("default").config.network.is_frozen();
  std::vector<Method> methods = make_methods(experiment, make, [&](const Method& method) {
    return can_run(method, has_negatives) &&
           (!is_limited ||
            (method.config.network.members == 1 && usual.contains(training_recipe(method.config))));
  });
  for (const Method& method : methods) {
    if (method.config.objective.loss->needs_negatives && !has_negatives)
      throw UsageError("the method {} learns from outliers; give some with --negatives", method.name);
  }
  return methods;
}

std::vector<Method> choose_scores(const Experiment& experiment, const std::vector<std::string>& settings) {
  const auto recipe_of = [&](const std::string& name) {
    Config config = apply_method(experiment.config, name, {}, *experiment.definitions).config;
    config.score = {};
    return to_json(config);
  };
  const auto is_a_score = [&](const std::string& name) {
    return recipe_of(name) == recipe_of("softmax") || recipe_of(name) == recipe_of("default");
  };
  const auto make = [&](const std::string& name) {
    Method method = apply_method(experiment.config, name, settings, *experiment.definitions);
    const ScoreOptions score = method.config.score;
    method.config = with_settings(experiment.config, settings);
    method.config.score = score;
    return method;
  };
  std::vector<Method> methods = make_methods(experiment, make, [&](const Method& method) {
    const Config& config = method.config;
    return is_a_score(method.name) && can_run(method, true) &&
           config.score.kind->head.value_or(config.network.head) == config.network.head;
  });
  for (const Method& method : methods) {
    if (!is_a_score(method.name))
      throw UsageError(
          "the method {} is trained in another way than the model; with --model, choose 'default' or scores "
          "such as knn",
          method.name);
  }
  return methods;
}

}  // namespace evact
