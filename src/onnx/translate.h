#pragma once

#include "builder.h"
#include "evact/graph/passes.h"

namespace evact {

/// Writes the network's nodes, which read the N,C,T,H,W value `clips`. Gives each output as N,C.
std::map<std::string, OnnxBuilder::Name> translate(const InferenceGraph& network,
                                                   const OnnxBuilder::Name& clips, OnnxBuilder& builder);

}  // namespace evact
