#pragma once

#include <cstddef>
#include <vector>

namespace evact {

/// Memory that is needed from step `first` to step `last`, both included.
struct Buffer {
  size_t bytes = 0;
  int first = 0;
  int last = 0;
  size_t offset = 0;
};

/// Gives each buffer an aligned offset at which it overlaps none that lives at the same time.
/// Returns the size of the arena.
size_t place_buffers(std::vector<Buffer>& buffers);

}  // namespace evact
