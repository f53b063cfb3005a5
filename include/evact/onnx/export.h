#pragma once

#include "evact/recognition/model.h"

namespace evact {

/// The bytes of an ONNX file that takes the views of one video to the decision; see docs/onnx.md.
/// The decision uses the fp32 threshold that is nearest to `window`.
std::string export_onnx(const Model& model, std::optional<double> window = {});

}  // namespace evact
