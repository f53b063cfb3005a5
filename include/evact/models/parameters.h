#pragma once

#include <optional>
#include <string_view>

#include "evact/graph/graph.h"

namespace evact {

/// How a 2D kernel is spread over time. `mean` gives each step 1/k of it; `centre` gives the middle step
/// all of it, so that the network starts as exactly the image network.
enum class Inflation { mean, centre };

/// The one tensor of a model file that is no weight: the features of its stored videos.
inline const std::string examples_name = "examples";

/// What a score has learned of the training videos is stored beside the weights, under this.
inline const std::string statistics_prefix = "score.";
inline bool is_score_statistic(std::string_view name) { return name.starts_with(statistics_prefix); }

/// Gives each parameter that `weights` lacks its starting value, which depends only on its name and the seed.
void initialise_missing(const Graph& graph, uint64_t seed, Weights& weights);

/// Exactly the graph's parameters. Training-only heads and step counters in `stored` are passed over; any
/// other tensor that is missing, surplus, mis-shaped or not finite is an error that names `source`.
Weights take_weights(const Graph& graph, const Weights& stored, std::string_view source);

/// The weights from which fine-tuning starts. `stored` is a video network, a 2D ResNet with torchvision's
/// names, or DINOv2 with the transformers library's. The backbone is held to the rules of take_weights. Heads
/// may be absent; they are taken if `keep_heads` is set, except for classifiers with another number of
/// classes.
Weights take_pretrained(const Graph& graph, const Weights& stored, Inflation inflation, bool keep_heads,
                        std::string_view source);

/// The temporal kernel of the debiasing branches in `stored`, if it has them.
std::optional<int> debias_kernel(const Weights& stored);

/// The parameter of a regression head that standardises these values.
Weights value_scale(const std::vector<float>& values);

/// The number of classes that the classifier in `stored` has.
int count_classes(const Weights& stored, std::string_view source);

}  // namespace evact
