#pragma once

#include "evact/recognition/model.h"

namespace evact {

/// A model's examples are one tensor, and a table in the metadata.
void write_examples(const std::vector<Example>& examples, TensorFile& file);
/// Takes that tensor out of `file`. Throws if the two do not fit each other or the network.
std::vector<Example> take_examples(TensorFile& file, int classes, int64_t channels);

}  // namespace evact
