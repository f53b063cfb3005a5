#pragma once

#include <map>
#include <span>
#include <unordered_map>

#include <oneapi/dnnl/dnnl.hpp>

#include "arena.h"
#include "evact/core/compute.h"
#include "evact/graph/passes.h"
#include "fusion.h"

namespace evact {

/// Weights in the layouts that primitives ask for. Plans for different clip sizes share them.
class PackedWeights {
 public:
  explicit PackedWeights(Weights weights) : weights_(std::move(weights)) {}
  dnnl::memory get(const std::string& name, const dnnl::memory::desc& wanted, dnnl::stream& stream);

 private:
  Weights weights_;
  std::multimap<std::string, dnnl::memory> packed_;
};

/// The primitives and the arena that run one clip of one size. Running it allocates nothing.
class Plan {
 public:
  /// `clip_shape` is 1,C,T,H,W.
  Plan(const Graph& graph, const Shape& clip_shape, Precision precision, PackedWeights& weights,
       dnnl::stream stream);

  /// `clip` is T,H,W,C.
  void run(std::span<float> clip);
  /// A vector that the graph names as an output. It is valid until the next run.
  std::span<const float> output(Value value) const;

 private:
  using Arguments = std::unordered_map<int, dnnl::memory>;

  struct Step {
    dnnl::primitive primitive;
    Arguments arguments;
  };

  void lower(const Graph& graph, const FusedStep& step, const Shape& shape, PackedWeights& weights);
  dnnl::memory convolve(const op::Conv& conv, const FusedStep& step, const dnnl::memory& source,
                        const Shape& shape, PackedWeights& weights);
  dnnl::memory pool(dnnl::algorithm kind, const Window& window, const dnnl::memory& source,
                    const Shape& shape);
  dnnl::memory concatenate(const std::vector<Value>& parts, const Shape& shape);
  dnnl::memory convert(const dnnl::memory& source, dnnl::memory::data_type type);

  /// Memory that gets its address from the arena.
  dnnl::memory reserve(const dnnl::memory::desc& description);
  /// Appends a step, and returns its destination.
  dnnl::memory append(const dnnl::primitive_desc_base& description, Arguments arguments);
  void keep_until(const dnnl::memory& memory, size_t step);

  dnnl::stream stream_;
  dnnl::engine engine_;
  dnnl::memory input_;
  std::vector<dnnl::memory> values_;  // by node
  std::vector<Step> steps_;
  std::vector<dnnl::memory> reserved_;
  std::vector<Buffer> buffers_;  // one for each of reserved_
  dnnl::memory arena_;
};

}  // namespace evact
