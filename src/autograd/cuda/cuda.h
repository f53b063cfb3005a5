#pragma once

#include <cstdint>
#include <functional>
#include <memory>

// All that needs the CUDA toolkit. A build without it defines none of the functions, so calls go under
// `if constexpr (cuda::is_built)`. They work on LibTorch's current stream.

namespace evact::cuda {

#ifdef EVACT_CUDA
constexpr bool is_built = true;
#else
constexpr bool is_built = false;
#endif

// For the kernels that launch.cu lists; kernels/launch.h says what they do.
template <class Kernel>
void for_each(uint32_t count, const Kernel& kernel);
template <class Kernel>
void sum_rows(const Kernel& kernel);

/// A CUDA graph.
struct Recording;

/// Notes the launches of `work` without running them. The scratch memory is shared with `sibling`, if there
/// is one.
std::shared_ptr<Recording> record(const std::function<void()>& work, Recording* sibling);
void replay(Recording& recording);

}  // namespace evact::cuda
