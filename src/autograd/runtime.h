#pragma once

namespace evact {

/// Sets LibTorch's allocator and thread count. Call it before any work.
void prepare_libtorch(int threads);

}  // namespace evact
