#include "motion.h"

#include "term.h"
#include "vit.h"

namespace evact {
namespace {

// Makes the pooling even where nothing moves.
constexpr double least_weight = 1e-8;
// Half a grey level, in normalised pixels: less change than this is a codec's noise.
constexpr double least_change = 0.009;

/// The weights times each patch's offset from their centre, down and to the right, in units of their spread.
std::pair<Term, Term> offset_weights(Term weight) {
  const auto offset = [&](op::Coordinate::Axis axis) {
    const Term place = weight.then(op::Coordinate{axis});
    return place - (place * weight).frame_mean();
  };
  const Term down = offset(op::Coordinate::row);
  const Term right = offset(op::Coordinate::column);
  const Term spread = (((down.square() + right.square()) * weight).frame_mean() + 1).sqrt();
  const Term scaled = weight / spread;
  return {down * scaled, right * scaled};
}

/// Gathers an encoder's feature.
struct Parts {
  Encoder& encoder;
  std::vector<Value> vectors;

  void add(Term vector, double weight, FeaturePart::Use use) {
    vectors.push_back(vector.value);
    encoder.parts.push_back({encoder.graph.channels(vector.value), weight, use});
  }

  /// `energy` is the square of the pixels' change.
  void add_amount(Term energy) {
    add((energy.clip_mean().sqrt() + least_change).log(), 0.2, FeaturePart::compared);
    encoder.parts.back().is_amount = true;
  }

  void join() { encoder.graph.outputs[output::feature] = encoder.graph.add(op::Concat{}, vectors); }
};

}  // namespace

Encoder describe_motion_encoder(const NetworkOptions& options) {
  Encoder encoder;
  Graph& graph = encoder.graph;
  const Term pixels{&graph, Graph::input};
  const VitOutput frames = add_vit(graph, pixels.value, options);
  const Term looks{&graph, frames.patches};
  graph.outputs["backbone.patches"] = frames.patches;
  graph.outputs["backbone.summary"] = frames.summary;
  const Term change = pixels.later() - pixels.earlier();
  const Term moves{&graph, add_vit(graph, change.value, options).patches};

  const Term before = looks.earlier();
  const Term after = looks.later();
  const Term pose = before + after;
  const Term step = after - before;

  // A patch counts where both its pixels and its meaning change, which flicker and shadows do not manage.
  const Extent patch{1, options.patch, options.patch};
  const Term energy = change.square().then(op::AveragePool{{patch, patch}}).channel_mean();
  const Term activity = energy.sqrt() * step.square().channel_mean() + least_weight;
  const Term weight = activity / activity.frame_mean();
  graph.evidence_maps = {weight.value};
  const auto [downward, rightward] = offset_weights(weight);

  Parts parts{encoder};
  // What moves, and how; then which of it is above the rest; then how much moves.
  parts.add((pose * weight).clip_mean().normalised(), 1.2, FeaturePart::compared);
  parts.add((moves * weight).clip_mean().normalised(), 1, FeaturePart::compared);
  parts.add((pose * downward).clip_mean(), 0.7, FeaturePart::compared);
  parts.add((moves * downward).clip_mean(), 0.5, FeaturePart::compared);
  parts.add_amount(energy);
  // Which way it goes: these change sign when the clip runs backwards.
  parts.add((step * downward).clip_mean(), 0.3, FeaturePart::classified);
  parts.add((step * rightward).clip_mean(), 0.3, FeaturePart::classified);
  // Where it happens.
  parts.add(looks.clip_mean().normalised(), 1, FeaturePart::scene);
  parts.add(Term{&graph, frames.summary}.clip_mean().normalised(), 1, FeaturePart::scene);
  parts.join();
  return encoder;
}

Encoder describe_change_encoder(const std::function<ResNetOutput(Graph&, Value clip)>& add_resnet) {
  Encoder encoder;
  Graph& graph = encoder.graph;
  const Term pixels{&graph, Graph::input};
  const Term change = pixels.later() - pixels.earlier();
  const ResNetOutput frames = add_resnet(graph, pixels.value);
  const ResNetOutput changes = add_resnet(graph, change.value);
  graph.evidence_maps = {frames.last_stage, changes.last_stage};

  const Term maps{&graph, frames.third_stage};
  Parts parts{encoder};
  // How much each pattern comes and goes; what the differences between frames look like; what was trained.
  parts.add((maps.later() - maps.earlier()).square().sqrt().clip_mean().normalised(), 1,
            FeaturePart::compared);
  parts.add(Term{&graph, changes.feature}.normalised(), 1, FeaturePart::compared);
  parts.add(Term{&graph, frames.feature}.normalised(), 0.5, FeaturePart::compared);
  parts.add_amount(change.square().channel_mean());
  parts.join();
  return encoder;
}

}  // namespace evact
