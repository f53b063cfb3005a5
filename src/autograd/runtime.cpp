#include "runtime.h"

#include <ATen/Parallel.h>
#include <c10/core/CPUAllocator.h>
#include <mimalloc.h>

namespace evact {
namespace {

/// glibc hands large blocks back to the kernel at once, and faulting them in again costs a quarter of a step.
class Mimalloc final : public c10::Allocator {
 public:
  c10::DataPtr allocate(size_t bytes) override {
    void* memory = mi_malloc_aligned(bytes, 64);
    if (memory == nullptr) throw std::bad_alloc();
    return {memory, memory, mi_free, c10::Device(c10::kCPU)};
  }
  c10::DeleterFnPtr raw_deleter() const override { return mi_free; }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }
};

}  // namespace

void prepare_libtorch(int threads) {
  static Mimalloc allocator;
  // Every step needs the same memory again, later than mimalloc would keep it by itself.
  mi_option_set(mi_option_purge_delay, -1);
  c10::SetCPUAllocator(&allocator, /*priority=*/1);
  at::set_num_threads(threads);
}

}  // namespace evact
