#pragma once

#include <memory>

#include "evact/graph/graph.h"

namespace evact {

class Program;

/// Learns what the engine needs for int8: the range and the mean of each channel that a layer reads.
class Int8Ranges {
 public:
  /// `graph` is an encoder, since heads stay in fp32.
  Int8Ranges(const Graph& graph, const Weights& weights, int threads);
  ~Int8Ranges();

  /// `clip` is 1,T,H,W,C.
  void observe(const Tensor& clip);
  /// To be kept beside the network's weights. Their names start with `int8_prefix`.
  /// That share of the layers, the first ones, get none and stay in floats: their rounding does the most
  /// harm.
  Weights weights(double float_share = 0) const;

 private:
  std::unique_ptr<Program> program_;
  int threads_;
  int clips_ = 0;
  Weights ranges_;
  /// The share of the layers that come before each range's.
  std::map<std::string, double> depths_;
};

/// Whether `weights` has such ranges, from a CPU whose 8-bit sums this one can repeat.
bool can_run_in_int8(const Weights& weights);

}  // namespace evact
