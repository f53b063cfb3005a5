#pragma once

#include <functional>
#include <map>
#include <span>
#include <unordered_map>

#include <oneapi/dnnl/dnnl.hpp>

#include "arena.h"
#include "evact/graph/graph.h"

namespace evact {

/// The steps and the arena that run one clip of one size. Running it allocates nothing.
class Plan {
 public:
  using Arguments = std::unordered_map<int, dnnl::memory>;

  explicit Plan(dnnl::stream stream) : stream_(std::move(stream)) {}

  /// Memory that the caller gives at each run.
  dnnl::memory add_input(const dnnl::memory::desc& description);
  /// Memory that gets its address from the arena.
  dnnl::memory reserve(const dnnl::memory::desc& description);
  /// The bytes of reserved memory under another description.
  dnnl::memory view(const dnnl::memory& reserved, const dnnl::memory::desc& description);
  /// Appends a primitive, and returns its destination.
  dnnl::memory append(const dnnl::primitive_desc_base& description, Arguments arguments);
  /// Appends a step of our own, which reads and writes only `used`.
  void append(const std::vector<dnnl::memory>& used, std::function<void()> work);
  /// Ends the building, and allocates the arena.
  void finish(std::map<Value, dnnl::memory> outputs);

  /// `inputs` are in the order in which they were added.
  void run(const std::vector<float*>& inputs);
  /// In fp32, and valid until the next run.
  const dnnl::memory& output(Value value) const { return outputs_.at(value); }

 private:
  void keep_alive(const dnnl::memory& memory);

  dnnl::stream stream_;
  std::vector<dnnl::memory> inputs_;
  std::map<Value, dnnl::memory> outputs_;
  std::vector<std::function<void()>> steps_;
  std::vector<Buffer> buffers_;
  /// The buffer of each reserved memory and view.
  std::map<dnnl_memory_t, std::pair<dnnl::memory, size_t>> reserved_;
  dnnl::memory arena_;
};

/// The elements of fp32 memory. Those of reserved memory exist only once the plan is finished.
inline std::span<float> floats(const dnnl::memory& memory) {
  return {static_cast<float*>(memory.get_data_handle()), memory.get_desc().get_size() / sizeof(float)};
}

}  // namespace evact
