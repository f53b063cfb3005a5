#include "runtime.h"

#include <ATen/Parallel.h>
#include <c10/core/CPUAllocator.h>

#include "evact/core/memory.h"

namespace evact {
namespace {

/// glibc hands large blocks back to the kernel at once, and faulting them in again costs a quarter of a step.
class ArrayAllocator final : public c10::Allocator {
 public:
  c10::DataPtr allocate(size_t bytes) override {
    void* memory = allocate_array(bytes);
    return {memory, memory, free_array, c10::Device(c10::kCPU)};
  }
  c10::DeleterFnPtr raw_deleter() const override { return free_array; }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }
};

}  // namespace

void prepare_libtorch(int threads) {
  static ArrayAllocator allocator;
  keep_freed_memory();
  c10::SetCPUAllocator(&allocator, /*priority=*/1);
  at::set_num_threads(threads);
}

}  // namespace evact
