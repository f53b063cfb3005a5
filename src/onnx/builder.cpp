#include "builder.h"

#include "evact/core/error.h"
#include "evact/core/overloaded.h"
#include "onnx_subset.pb.h"

namespace evact {
namespace {

void describe_port(onnx::Port& port, const std::string& name, OnnxBuilder::Type type,
                   const std::vector<OnnxBuilder::Side>& sides) {
  port.set_name(name);
  onnx::Port::TensorType& tensor = *port.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(static_cast<onnx::ElementType>(type));
  onnx::Port::Shape& shape = *tensor.mutable_shape();
  for (const OnnxBuilder::Side& side : sides) {
    std::visit(Overloaded{[&](int64_t fixed) { shape.add_dim()->set_dim_value(fixed); },
                          [&](const std::string& free) { shape.add_dim()->set_dim_param(free); }},
               side);
  }
}

}  // namespace

using Name = OnnxBuilder::Name;

OnnxBuilder::OnnxBuilder() : file_(std::make_unique<onnx::File>()) {
  file_->set_ir_version(8);
  file_->set_producer_name("evact");
  file_->mutable_graph()->set_name("evact");
  onnx::File::OperatorSet& operators = *file_->add_opset_import();
  operators.set_domain("");
  operators.set_version(18);
}

OnnxBuilder::~OnnxBuilder() = default;

Name OnnxBuilder::input(const Name& name, const std::vector<Side>& shape) {
  describe_port(*file_->mutable_graph()->add_input(), name, float32, shape);
  return name;
}

void OnnxBuilder::output(const Name& name, const Name& value, Type type, const std::vector<Side>& shape) {
  node("Cast", {value}, {{"to", int64_t{type}}});
  file_->mutable_graph()->mutable_node()->rbegin()->set_output(0, name);
  describe_port(*file_->mutable_graph()->add_output(), name, type, shape);
}

Name OnnxBuilder::node(const std::string& type, const std::vector<Name>& inputs,
                       const Attributes& attributes) {
  onnx::Node& added = *file_->mutable_graph()->add_node();
  added.set_op_type(type);
  for (const Name& name : inputs) added.add_input(name);
  added.add_output(std::format("{}_{}", type, file_->graph().node_size()));
  for (const auto& [name, value] : attributes) {
    onnx::Attribute& attribute = *added.add_attribute();
    attribute.set_name(name);
    attribute.set_type(std::visit(Overloaded{[&](int64_t number) {
                                               attribute.set_i(number);
                                               return onnx::Attribute::INT;
                                             },
                                             [&](float number) {
                                               attribute.set_f(number);
                                               return onnx::Attribute::FLOAT;
                                             },
                                             [&](const std::string& text) {
                                               attribute.set_s(text);
                                               return onnx::Attribute::STRING;
                                             },
                                             [&](const Shape& list) {
                                               attribute.mutable_ints()->Assign(list.begin(), list.end());
                                               return onnx::Attribute::INTS;
                                             }},
                                  value));
  }
  return added.output(0);
}

Name OnnxBuilder::constant(const Name& name, Type type, const Shape& shape, const void* data, size_t size) {
  if (!constants_.insert(name).second) return name;
  onnx::Constant& added = *file_->mutable_graph()->add_initializer();
  added.set_name(name);
  added.set_data_type(static_cast<onnx::ElementType>(type));
  added.mutable_dims()->Assign(shape.begin(), shape.end());
  added.set_raw_data(std::string_view(static_cast<const char*>(data), size));
  return name;
}

Name OnnxBuilder::weight(const Name& name, const Tensor& tensor) {
  return constant(name, float32, tensor.shape(), tensor.data(), tensor.bytes().size());
}

Name OnnxBuilder::integers(const Shape& values) {
  return constant("integers " + to_string(values), int64, {std::ssize(values)}, values.data(),
                  values.size() * sizeof(int64_t));
}

Name OnnxBuilder::integer(int64_t value) {
  return constant(std::format("integer {}", value), int64, {}, &value, sizeof value);
}

Name OnnxBuilder::single(double value) {
  const auto rounded = static_cast<float>(value);
  return constant(std::format("float {}", rounded), float32, {}, &rounded, sizeof rounded);
}

Name OnnxBuilder::precise(double value) {
  return constant(std::format("double {}", value), float64, {}, &value, sizeof value);
}

void OnnxBuilder::describe(const std::string& key, const std::string& value) {
  onnx::File::Entry& entry = *file_->add_metadata_props();
  entry.set_key(key);
  entry.set_value(value);
}

std::string OnnxBuilder::bytes() const {
  if (file_->ByteSizeLong() > INT32_MAX)
    throw Error("the network is larger than the 2 GB that one ONNX file holds");
  return file_->SerializeAsString();
}

}  // namespace evact
