#include "arena.h"

#include <algorithm>
#include <map>

namespace evact {

size_t place_buffers(std::vector<Buffer>& buffers) {
  constexpr size_t alignment = 64;
  std::vector<Buffer*> largest_first;
  largest_first.reserve(buffers.size());
  for (Buffer& buffer : buffers) largest_first.push_back(&buffer);
  std::ranges::stable_sort(largest_first, std::greater{}, &Buffer::bytes);

  std::multimap<size_t, const Buffer*> placed;  // by offset
  size_t arena = 0;
  for (Buffer* buffer : largest_first) {
    buffer->offset = 0;
    for (const auto& [offset, other] : placed) {
      if (other->last < buffer->first || buffer->last < other->first) continue;
      if (buffer->offset + buffer->bytes <= offset) break;
      buffer->offset =
          std::max(buffer->offset, (offset + other->bytes + alignment - 1) / alignment * alignment);
    }
    placed.emplace(buffer->offset, buffer);
    arena = std::max(arena, buffer->offset + buffer->bytes);
  }
  return arena;
}

}  // namespace evact
