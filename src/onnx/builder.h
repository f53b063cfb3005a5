#pragma once

#include <set>
#include <variant>

#include "evact/core/tensor.h"

namespace evact {

namespace onnx {
class File;
}

/// Writes an ONNX graph of operator set 18. A value is its name.
class OnnxBuilder {
 public:
  using Name = std::string;
  using Attributes = std::map<std::string, std::variant<int64_t, float, std::string, Shape>>;
  /// A fixed side, or the name of one that may vary.
  using Side = std::variant<int64_t, std::string>;
  /// ONNX's numbers for them.
  enum Type : int64_t { float32 = 1, int64 = 7, float64 = 11 };

  OnnxBuilder();
  ~OnnxBuilder();

  Name input(const Name& name, const std::vector<Side>& shape);
  void output(const Name& name, const Name& value, Type type, const std::vector<Side>& shape);
  Name node(const std::string& type, const std::vector<Name>& inputs, const Attributes& attributes = {});

  /// Stored once, however often `name` is given.
  Name weight(const Name& name, const Tensor& tensor);
  Name integers(const Shape& values);
  /// Scalars.
  Name integer(int64_t value);
  Name single(double value);
  Name precise(double value);

  void describe(const std::string& key, const std::string& value);
  std::string bytes() const;

 private:
  Name constant(const Name& name, Type type, const Shape& shape, const void* data, size_t size);

  std::unique_ptr<onnx::File> file_;
  std::set<Name> constants_;
};

}  // namespace evact
