#pragma once

#include <cstring>
#include <string_view>

#include "evact/core/error.h"
#include "evact/core/tensor.h"

namespace evact {

/// Reads little-endian data, and throws instead of passing its end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }

  std::string_view take(uint64_t count) {
    if (count > rest_.size()) throw Error("it ends too early");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <class Number>
  Number number() {
    Number value;
    std::memcpy(&value, take(sizeof value).begin(), sizeof value);
    return value;
  }

 private:
  std::string_view rest_;
};

template <class Number>
std::string_view bytes_of(const Number* first, size_t count = 1) {
  return {reinterpret_cast<const char*>(first), count * sizeof(Number)};
}

struct ElementType {
  size_t size;
  float (*read)(const char*);
};

/// Takes the name that safetensors, PyTorch or NumPy gives the type.
ElementType element_type(std::string_view name);

/// Copies a view out of `storage`. Offset and strides count elements.
Tensor gather(std::string_view storage, ElementType type, const Shape& shape, const Shape& strides,
              int64_t offset = 0);

}  // namespace evact
