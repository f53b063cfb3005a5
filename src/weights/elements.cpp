#include "elements.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace evact {
namespace {

template <class Number>
Number load(const char* bytes) {
  Number value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <class Number>
constexpr ElementType plain{sizeof(Number),
                            [](const char* bytes) { return static_cast<float>(load<Number>(bytes)); }};

constexpr ElementType bfloat16{
    2, [](const char* bytes) { return std::bit_cast<float>(uint32_t{load<uint16_t>(bytes)} << 16); }};

struct NamedType {
  std::array<std::string_view, 3> names;
  ElementType type;
};

constexpr std::array<NamedType, 10> known_types{{
    {{"F32", "torch.FloatStorage", "<f4"}, plain<float>},
    {{"F64", "torch.DoubleStorage", "<f8"}, plain<double>},
    {{"F16", "torch.HalfStorage", "<f2"}, plain<_Float16>},
    {{"BF16", "torch.BFloat16Storage"}, bfloat16},
    {{"I64", "torch.LongStorage"}, plain<int64_t>},
    {{"I32", "torch.IntStorage"}, plain<int32_t>},
    {{"I16", "torch.ShortStorage"}, plain<int16_t>},
    {{"I8", "torch.CharStorage"}, plain<int8_t>},
    {{"U8", "torch.ByteStorage"}, plain<uint8_t>},
    {{"BOOL", "torch.BoolStorage"}, plain<uint8_t>},
}};

void check_bounds(int64_t stored, const Shape& shape, const Shape& strides, int64_t offset) {
  bool inside = strides.size() == shape.size() && offset >= 0 && offset < stored;
  for (size_t axis = 0; inside && axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    inside = strides[axis] >= 0 && strides[axis] <= (stored - 1 - offset) / (shape[axis] - 1);
    if (inside) offset += strides[axis] * (shape[axis] - 1);
  }
  if (!inside) throw Error("a tensor of shape {} reaches outside its data", to_string(shape));
}

}  // namespace

ElementType element_type(std::string_view name) {
  for (const auto& [names, type] : known_types) {
    if (!name.empty() && std::ranges::count(names, name) > 0) return type;
  }
  throw Error("elements of type '{}' are not supported", name);
}

Tensor gather(std::string_view storage, ElementType type, const Shape& shape, const Shape& strides,
              int64_t offset) {
  if (element_count(shape) == 0) return Tensor(shape);
  check_bounds(static_cast<int64_t>(storage.size() / type.size), shape, strides, offset);
  Tensor tensor(shape);
  if (type.read == plain<float>.read && strides == row_major_strides(shape)) {
    std::memcpy(tensor.data(), &storage[offset * type.size], tensor.values().size_bytes());
    return tensor;
  }
  Shape position(shape.size());
  for (float& value : tensor.values()) {
    value = type.read(&storage[offset * type.size]);
    for (auto axis = std::ssize(shape) - 1; axis >= 0; --axis) {
      if (++position[axis] < shape[axis]) {
        offset += strides[axis];
        break;
      }
      offset -= strides[axis] * (shape[axis] - 1);
      position[axis] = 0;
    }
  }
  return tensor;
}

}  // namespace evact
