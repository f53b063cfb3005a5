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

  std::vector<Value> vectors;
  const auto add_part = [&](Term vector, double share, FeaturePart::Use use) {
    vectors.push_back(vector.value);
    encoder.parts.push_back({graph.channels(vector.value), share, use});
  };
  // What moves, and how; then which of it is above the rest; then how much moves.
  add_part((pose * weight).clip_mean().normalised(), 1.2, FeaturePart::compared);
  add_part((moves * weight).clip_mean().normalised(), 1, FeaturePart::compared);
  add_part((pose * downward).clip_mean(), 0.7, FeaturePart::compared);
  add_part((moves * downward).clip_mean(), 0.5, FeaturePart::compared);
  add_part((energy.clip_mean().sqrt() + least_change).log(), 0.2, FeaturePart::compared);
  encoder.parts.back().is_amount = true;
  // Which way it goes: these change sign when the clip runs backwards.
  add_part((step * downward).clip_mean(), 0.3, FeaturePart::classified);
  add_part((step * rightward).clip_mean(), 0.3, FeaturePart::classified);
  // Where it happens.
  add_part(looks.clip_mean().normalised(), 1, FeaturePart::scene);
  add_part(Term{&graph, frames.summary}.clip_mean().normalised(), 1, FeaturePart::scene);
  graph.outputs[output::feature] = graph.add(op::Concat{}, vectors);
  return encoder;
}

}  // namespace evact
