#pragma once

#include <cstddef>

namespace evact {

/// Memory for arrays, aligned to a cache line. Throws std::bad_alloc.
void* allocate_array(size_t bytes);
void free_array(void* memory);

/// For work that needs the same memory again and again, later than the allocator would keep it by itself.
void keep_freed_memory();

}  // namespace evact
