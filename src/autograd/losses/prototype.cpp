// PSL (Cen et al., 2023): a clip should be alike, but not equal, to its prototype, to the others of its class
// and to its shuffled twin.

#include <ATen/ops/where.h>

#include "../losses.h"

namespace evact {
namespace {

constexpr double wanted_cosine = 0.7;

void add_terms(LossStep& step) {
  const auto weigh = [](const at::Tensor& cosines) { return (cosines / prototype_temperature).exp(); };
  const auto miss = [](const at::Tensor& cosines) { return (cosines - wanted_cosine).abs(); };
  const at::Tensor clips = step.output(output::embedding);
  const at::Tensor prototypes = step.parameter(prototypes_name + ".weight");
  const at::Tensor to_prototypes = clips.mm((prototypes / prototypes.square().sum(1, true).sqrt()).t());
  const at::Tensor to_clips = clips.mm(clips.t());
  const at::Tensor same_class = step.labels.unsqueeze(0) == step.labels.unsqueeze(1);
  const at::Tensor pairs = weigh(at::where(same_class, miss(to_clips), to_clips));

  const at::Tensor own = weigh(1 - miss(of_class(to_prototypes, step.classes())));
  at::Tensor rivals = (weigh(to_prototypes) * (1 - step.truth())).sum(1) + pairs.sum(1) - pairs.diagonal();
  if (step.outputs.contains(LossStep::twins))
    rivals = rivals + weigh(miss((clips * step.output(LossStep::twins)).sum(1)));
  step.terms["similarity"] = step.mean((rivals / own).log1p());
}

const Formula::Registration prototype("prototype", {add_terms});

}  // namespace
}  // namespace evact
