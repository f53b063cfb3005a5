#pragma once

#include <functional>

#include "cpu.h"
#include "evact/core/tensor.h"

namespace evact {

/// Weights in the types and layouts that primitives ask for. Plans for different clip sizes share them.
class PackedWeights {
 public:
  PackedWeights() = default;
  explicit PackedWeights(Weights weights) : plain_(std::move(weights)) {}

  const Tensor& plain(const std::string& name) const { return plain_.at(name); }
  void add(const std::string& name, Tensor tensor) { plain_[name] = std::move(tensor); }
  /// For a tensor that only get() will be asked for from now on.
  void release(const std::string& name) { plain_.erase(name); }

  /// `make` gives the elements in row-major order, or for a matrix in column-major order. It is called only
  /// the first time that `key` is asked for.
  dnnl::memory get(const std::string& key, const dnnl::memory::desc& wanted,
                   const std::function<Tensor()>& make);
  /// The layout in which `key` was first packed, or else `fallback`.
  dnnl::memory::desc layout(const std::string& key, const dnnl::memory::desc& fallback) const;
  dnnl::memory vector(const std::string& name);

 private:
  struct Packed {
    Tensor storage;
    dnnl::memory memory;
  };

  Weights plain_;
  std::multimap<std::string, Packed> packed_;
};

}  // namespace evact
