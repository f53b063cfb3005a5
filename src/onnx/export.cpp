#include "evact/onnx/export.h"

#include <format>

#include "evact/core/console.h"
#include "evact/core/json.h"
#include "evact/recognition/recogniser.h"
#include "translate.h"

namespace evact {
namespace {

using Name = OnnxBuilder::Name;

Name write_evidence(OnnxBuilder& onnx, const Name& logits, Evidence kind) {
  if (kind == Evidence::exp)
    return onnx.node(
        "Exp", {onnx.node("Clip", {logits, onnx.precise(-evidence_clamp), onnx.precise(evidence_clamp)})});
  Name positive = onnx.node("Max", {logits, onnx.precise(0)});
  if (kind == Evidence::relu) return positive;
  // Runtimes have no Softplus in double precision.
  const Name tail = onnx.node("Exp", {onnx.node("Neg", {onnx.node("Abs", {logits})})});
  return onnx.node("Add", {positive, onnx.node("Log", {onnx.node("Add", {tail, onnx.precise(1)})})});
}

/// In double precision, as in evact: uncertainties near the clamp differ only in their last digits.
void write_decision(OnnxBuilder& onnx, const Name& view_logits, const Model& model, double threshold) {
  const int64_t classes = std::ssize(model.classes);
  const OnnxBuilder::Attributes flat{{"keepdims", int64_t{0}}};
  const Name precise = onnx.node("Cast", {view_logits}, {{"to", int64_t{OnnxBuilder::float64}}});
  const Name logits = onnx.node("ReduceMean", {precise, onnx.integers({0})}, flat);
  const auto [evidence, prior] = model.config.objective.dirichlet;
  const Name alpha = onnx.node("Add", {write_evidence(onnx, logits, evidence), onnx.precise(prior)});
  const Name strength = onnx.node("ReduceSum", {alpha}, flat);
  const Name uncertainty = onnx.node("Div", {onnx.precise(prior * static_cast<double>(classes)), strength});
  const Name best = onnx.node("ArgMax", {logits}, flat);
  const Name unknown = onnx.node("Greater", {uncertainty, onnx.precise(threshold)});

  if (model.config.score.kind == evidential_score) {
    onnx.output("probabilities", onnx.node("Div", {alpha, strength}), OnnxBuilder::float32, {classes});
    onnx.output("uncertainty", uncertainty, OnnxBuilder::float64, {});
    onnx.output("label", onnx.node("Where", {unknown, onnx.integer(-1), best}), OnnxBuilder::int64, {});
  } else {
    warn(std::format("the file gives logits and best_guess but no label, because it cannot hold the score {}",
                     model.config.score.kind.name()));
  }
  onnx.output("best_guess", best, OnnxBuilder::int64, {});
  onnx.output("logits", view_logits, OnnxBuilder::float32, {"views", classes});
}

}  // namespace

std::string export_onnx(const Model& model, std::optional<double> window) {
  const double threshold = requested_threshold(model, Precision::fp32, window).value;
  OnnxBuilder onnx;
  const Name clips = onnx.input("clips", {"views", Graph::input_channels, "frames", "height", "width"});
  const InferenceGraph network = simplify_for_inference(model.graph(), model.weights, {output::logits});
  write_decision(onnx, translate(network, clips, onnx).at(output::logits), model, threshold);

  const nlohmann::ordered_json config = to_json(model.config);
  nlohmann::ordered_json preprocessing = config["input"];
  preprocessing["views"] = config["views"]["open_set"];
  onnx.describe("classes", json_text(nlohmann::json(model.classes)));
  onnx.describe("preprocessing", json_text(preprocessing));
  onnx.describe("threshold", std::format("{}", threshold));
  return onnx.bytes();
}

}  // namespace evact
