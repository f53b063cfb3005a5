#pragma once

#include <string_view>

#include "evact/core/tensor.h"

namespace evact {

bool is_pth(std::string_view file);

/// The state dict of a file that torch.save wrote, in the zip or the legacy container.
Weights parse_pth(std::string_view file);

}  // namespace evact
