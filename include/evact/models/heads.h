#pragma once

#include "evact/core/choice.h"
#include "evact/graph/graph.h"

namespace evact {

struct NetworkOptions;

/// Where a head is added.
struct HeadSite {
  Graph& graph;
  Value feature;
  int classes;
  const NetworkOptions& options;
  /// The rate of the dropout before its classifier.
  double dropout;
};

/// What turns a feature into logits. Each is a file in src/models/heads.
struct HeadKind {
  /// Gives the logits. It may name output::details, and another output::embedding than the feature.
  Value (*describe)(const HeadSite& site) = nullptr;
  /// Whether it is made after training, for which a linear head stands in.
  bool follows_training = false;
};
using Head = Choice<HeadKind>;

/// The heads that other code treats apart.
namespace heads {
constexpr Head linear("linear");
constexpr Head distance("distance");
constexpr Head ensemble("ensemble");
constexpr Head regression("regression");
}  // namespace heads

inline bool is_head_parameter(std::string_view name) { return name.starts_with("cls_head."); }

// The names under which heads keep their parameters.
inline const std::string classifier_name = "cls_head.fc_cls";
/// Centres and scales a frozen backbone's feature.
inline const std::string head_input_name = "cls_head.input";
inline const std::string distance_name = "cls_head.distance";
inline const std::string scene_distance_name = "cls_head.scene_distance";
inline const std::string scene_cost_name = "cls_head.scene_cost";
inline const std::string stillness_cost_name = "cls_head.stillness_cost";
inline const std::string variance_name = "cls_head.fc_variance";
inline const std::string bayesian_name = "cls_head.bnn_cls.bnn_layer";
inline const std::string radius_name = "cls_head.loss_cls.radius";
inline const std::string prototypes_name = "cls_head.prototypes";
inline const std::string members_name = "cls_head.members";
inline const std::string members_mean_name = "cls_head.members_mean";
/// The mean and the standard deviation of a regression's training values.
inline const std::string value_scale_name = "cls_head.value_scale";

/// A prototype head's logits are cosines divided by this.
constexpr double prototype_temperature = 0.2;

}  // namespace evact
