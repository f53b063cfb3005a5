#include <algorithm>

#include "elements.h"
#include "evact/core/text.h"
#include "evact/weights/formats.h"

namespace evact {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

/// The text between `open` and `close` that follows a key of the header, which is a Python dictionary.
std::string_view field(std::string_view header, std::string_view key, char open, char close) {
  const size_t first = header.find(open, header.find(':', header.find(key)));
  if (first == std::string_view::npos) throw Error("its header lacks '{}'", key);
  return header.substr(first + 1, header.find(close, first + 1) - first - 1);
}

Tensor parse_npy(ByteReader bytes) {
  if (bytes.take(magic.size()) != magic) throw Error("it is not a .npy file");
  const bool first_version = bytes.take(2).front() == 1;
  const std::string_view header =
      bytes.take(first_version ? bytes.number<uint16_t>() : bytes.number<uint32_t>());

  std::string sides(field(header, "shape", '(', ')'));
  std::ranges::replace(sides, ',', '\n');
  Shape shape;
  for (const std::string_view side : split_lines(sides))
    shape.push_back(parse_integer(trim(side)).value_or(-1));

  const bool column_major = field(header, "fortran_order", ' ', ',') == "True";
  Shape strides = row_major_strides(column_major ? Shape(shape.rbegin(), shape.rend()) : shape);
  if (column_major) std::ranges::reverse(strides);
  return gather(bytes.rest(), element_type(field(header, "descr", '\'', '\'')), shape, strides);
}

}  // namespace

Tensor read_npy(const fs::path& path) {
  const MappedFile file(path);
  try {
    return parse_npy(ByteReader(file.bytes()));
  } catch (const Error& error) {
    throw Error("{}: {}; save a float32 array with numpy.save", path.string(), error.what());
  }
}

void write_npy(const fs::path& path, const Tensor& tensor) {
  std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (";
  for (const int64_t side : tensor.shape()) header += std::to_string(side) + ",";
  header += ")}";
  constexpr size_t preamble = magic.size() + 4;
  header.append(63 - (preamble + header.size()) % 64, ' ')
      .append("\n");  // the data starts at a multiple of 64
  const auto length = static_cast<uint16_t>(header.size());

  AtomicFile file(path);
  for (const std::string_view part : {magic, std::string_view("\1\0", 2), bytes_of(&length),
                                      std::string_view(header), bytes_of(tensor.data(), tensor.size())}) {
    file.write(part);
  }
  file.commit();
}

}  // namespace evact
