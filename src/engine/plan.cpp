#include "plan.h"

namespace evact {

using dnnl::memory;

memory Plan::add_input(const memory::desc& description) {
  return inputs_.emplace_back(memory(description, stream_.get_engine(), DNNL_MEMORY_NONE));
}

memory Plan::reserve(const memory::desc& description) {
  const auto now = static_cast<int>(steps_.size());
  const memory result(description, stream_.get_engine(), DNNL_MEMORY_NONE);
  reserved_[result.get()] = {result, buffers_.size()};
  buffers_.push_back({.bytes = description.get_size(), .first = now, .last = now});
  return result;
}

memory Plan::view(const memory& reserved, const memory::desc& description) {
  const memory result(description, stream_.get_engine(), DNNL_MEMORY_NONE);
  reserved_[result.get()] = {result, reserved_.at(reserved.get()).second};
  return result;
}

memory Plan::append(const dnnl::primitive_desc_base& description, Arguments arguments) {
  if (description.scratchpad_desc().get_size() > 0) {
    arguments[DNNL_ARG_SCRATCHPAD] = reserve(description.scratchpad_desc());
  }
  for (const auto& [role, argument] : arguments) keep_alive(argument);
  // A CPU stream runs each primitive to its end, so our own steps need not wait for it.
  steps_.emplace_back([primitive = dnnl::primitive(description.get()), arguments, stream = stream_] {
    primitive.execute(stream, arguments);
  });
  return arguments.at(DNNL_ARG_DST);
}

void Plan::append(const std::vector<memory>& used, std::function<void()> work) {
  for (const memory& each : used) keep_alive(each);
  steps_.push_back(std::move(work));
}

void Plan::keep_alive(const memory& memory) {
  const auto found = reserved_.find(memory.get());
  if (found != reserved_.end()) buffers_[found->second.second].last = static_cast<int>(steps_.size());
}

void Plan::finish(std::map<Value, memory> outputs) {
  outputs_ = std::move(outputs);
  for (const auto& [value, output] : outputs_) keep_alive(output);
  const auto bytes = static_cast<int64_t>(place_buffers(buffers_));
  arena_ = memory({{bytes}, memory::data_type::u8, memory::format_tag::a}, stream_.get_engine());
  for (const auto& [handle, entry] : reserved_) {
    const auto& [reserved, buffer] = entry;
    reserved.set_data_handle(static_cast<std::byte*>(arena_.get_data_handle()) + buffers_[buffer].offset);
  }
}

void Plan::run(const std::vector<float*>& inputs) {
  for (size_t i = 0; i < inputs_.size(); ++i) inputs_[i].set_data_handle(inputs.at(i));
  for (const auto& step : steps_) step();
  stream_.wait();
}

}  // namespace evact
