#include "plan.h"

#include <omp.h>

namespace evact {

using dnnl::memory;

memory Plan::add_input(const memory::desc& description) {
  return inputs_.emplace_back(memory(description, cpu_engine(), DNNL_MEMORY_NONE));
}

memory Plan::reserve(const memory::desc& description) {
  const auto now = static_cast<int>(steps_.size());
  const memory result(description, cpu_engine(), DNNL_MEMORY_NONE);
  reserved_[result.get()] = {result, buffers_.size()};
  buffers_.push_back({.bytes = description.get_size(), .first = now, .last = now});
  return result;
}

memory Plan::rows(const memory& value) {
  const Shape shape = shape_of(value);
  const memory result({{element_count(shape) / shape[1], shape[1]}, type_of(value), Layout::ab}, cpu_engine(),
                      DNNL_MEMORY_NONE);
  if (const auto found = reserved_.find(value.get()); found != reserved_.end()) {
    reserved_[result.get()] = {result, found->second.second};
  } else {
    input_views_.emplace_back(result, value);
  }
  return result;
}

memory Plan::append(const dnnl::primitive_desc_base& description, Arguments arguments) {
  if (description.scratchpad_desc().get_size() > 0) {
    arguments[DNNL_ARG_SCRATCHPAD] = reserve(description.scratchpad_desc());
  }
  for (const auto& [role, argument] : arguments) keep_alive(argument);
  steps_.emplace_back([primitive = dnnl::primitive(description.get()), arguments] {
    primitive.execute(cpu_stream(), arguments);
  });
  return arguments.at(DNNL_ARG_DST);
}

void Plan::append(const std::vector<memory>& used, std::function<void()> work) {
  for (const memory& each : used) keep_alive(each);
  steps_.push_back(std::move(work));
}

void Plan::append_tasks(std::vector<memory> used, int64_t count, const std::vector<size_t>& scratch_bytes,
                        Task task) {
  std::vector<std::vector<memory>> scratch(omp_get_max_threads());
  for (std::vector<memory>& own : scratch) {
    for (const size_t bytes : scratch_bytes) {
      own.push_back(reserve({{std::max<int64_t>(1, static_cast<int64_t>(bytes))}, Type::u8, Layout::a}));
      used.push_back(own.back());
    }
  }
  append(used, [=, task = std::move(task)] {
    std::vector<std::vector<std::byte*>> addresses(scratch.size());
    for (size_t thread = 0; thread < scratch.size(); ++thread) {
      for (const memory& each : scratch[thread]) addresses[thread].push_back(address_of(each));
    }
    std::exception_ptr failure;  // none may leave a parallel region
#pragma omp parallel for schedule(dynamic) num_threads(scratch.size())
    for (int64_t number = 0; number < count; ++number) {
      try {
        task(number, addresses[omp_get_thread_num()]);
      } catch (...) {
#pragma omp critical
        failure = std::current_exception();
      }
    }
    if (failure) std::rethrow_exception(failure);
  });
}

void Plan::keep_alive(const memory& memory) {
  const auto found = reserved_.find(memory.get());
  if (found != reserved_.end()) buffers_[found->second.second].last = static_cast<int>(steps_.size());
}

void Plan::finish(std::map<Value, memory> outputs) {
  outputs_ = std::move(outputs);
  for (const auto& [value, output] : outputs_) keep_alive(output);
  arena_bytes_ = place_buffers(buffers_);
}

void Plan::run(const std::vector<float*>& inputs, Tensor& arena) {
  if (arena.bytes().size() < arena_bytes_) {
    arena = {};
    arena = Tensor({static_cast<int64_t>(arena_bytes_ / sizeof(float)) + 1});
  }
  for (const auto& [handle, entry] : reserved_) {
    const auto& [reserved, buffer] = entry;
    reserved.set_data_handle(reinterpret_cast<std::byte*>(arena.data()) + buffers_[buffer].offset);
  }
  for (size_t i = 0; i < inputs_.size(); ++i) inputs_[i].set_data_handle(inputs.at(i));
  for (const auto& [view, input] : input_views_) view.set_data_handle(input.get_data_handle());
  for (const auto& step : steps_) step();
}

}  // namespace evact
