#pragma once

#include <limits>

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include "../cuda/cuda.h"
#include "evact/graph/graph.h"
#include "pack.h"

// Runs kernels on tensors. The loops for the CPU are for tests, and are not fast.

namespace evact::kernel {

/// Calls the kernel for each pack of `array`, on its device.
template <class Kernel>
void for_each_pack(const at::Tensor& array, const Kernel& kernel) {
  const auto count = static_cast<uint32_t>(array.numel() / pack_width);
  if constexpr (cuda::is_built) {
    if (array.is_cuda()) return cuda::for_each(count, kernel);
  }
  for (uint32_t index = 0; index < count; ++index) kernel(index);
}

/// Calls the kernel's `add` for each row and pack, and then its `finish` with the two sums of each channel.
template <class Kernel>
void sum_rows(at::Device device, const Kernel& kernel) {
  if constexpr (cuda::is_built) {
    if (device.is_cuda()) return cuda::sum_rows(kernel);
  }
  for (int pack = 0; pack < kernel.packs; ++pack) {
    Sums sums{};
    for (int row = 0; row < kernel.rows; ++row) kernel.add(row, pack, sums);
    for (int lane = 0; lane < pack_width; ++lane)
      kernel.finish(pack * pack_width + lane, sums.first[lane], sums.second[lane]);
  }
}

/// Calls `work` with a value of the tensor's element type, which is fp32 or bf16.
template <class Work>
void with_element_type(const at::Tensor& tensor, Work work) {
  tensor.scalar_type() == at::kBFloat16 ? work(at::BFloat16()) : work(0.0F);
}

/// Whether the kernels' 32-bit indices reach all of an array.
inline bool is_indexable(int64_t elements) { return elements <= std::numeric_limits<int>::max(); }

/// An N,C,T,H,W tensor in the layout that kernels read: channels-last, and aligned.
inline at::Tensor packed(const at::Tensor& tensor) {
  constexpr auto format = at::MemoryFormat::ChannelsLast3d;
  return tensor.storage_offset() % pack_width == 0 ? tensor.contiguous(format) : tensor.clone(format);
}

inline at::Tensor empty_packed(at::IntArrayRef shape, const at::TensorOptions& options) {
  return at::empty(shape, options, at::MemoryFormat::ChannelsLast3d);
}

/// Null for a tensor that is not defined.
template <class T>
T* elements(const at::Tensor& tensor) {
  return tensor.defined() ? tensor.data_ptr<T>() : nullptr;
}

template <class T>
Pack<T>* packs(const at::Tensor& tensor) {
  return reinterpret_cast<Pack<T>*>(elements<T>(tensor));
}

inline Triple triple(at::IntArrayRef sides) {
  return {static_cast<int>(sides[0]), static_cast<int>(sides[1]), static_cast<int>(sides[2])};
}

inline Grid grid(const at::Tensor& array) {
  return {triple(array.sizes().slice(2)), static_cast<int>(array.size(1) / pack_width)};
}

inline Sliding sliding(const Window& window) {
  return {triple(window.kernel), triple(window.stride), triple(window.padding)};
}

/// The N,C,T,H,W shape of what a window makes of x.
inline Shape shape_after(const Window& window, const at::Tensor& x) {
  Shape shape = x.sizes().vec();
  for (size_t axis = 0; axis < 3; ++axis) {
    const int64_t room = shape[axis + 2] + 2 * window.padding[axis] - window.kernel[axis];
    TORCH_CHECK(room >= 0, "a window is larger than its input");
    shape[axis + 2] = room / window.stride[axis] + 1;
  }
  return shape;
}

}  // namespace evact::kernel
