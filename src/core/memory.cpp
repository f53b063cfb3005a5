#include "evact/core/memory.h"

#include <new>

#ifdef EVACT_MIMALLOC
#include <mimalloc.h>
#else
#include <malloc.h>
#endif

namespace evact {

constexpr size_t cache_line = 64;

#ifdef EVACT_MIMALLOC

// mimalloc keeps freed pages for a while, so a stream of large clips does not fault each page anew.
void* allocate_array(size_t bytes) {
  void* memory = mi_malloc_aligned(bytes, cache_line);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void free_array(void* memory) { mi_free(memory); }

void keep_freed_memory() { mi_option_set(mi_option_purge_delay, -1); }

#else

void* allocate_array(size_t bytes) { return operator new(bytes, std::align_val_t{cache_line}); }

void free_array(void* memory) { operator delete(memory, std::align_val_t{cache_line}); }

void keep_freed_memory() {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
}

#endif

}  // namespace evact
