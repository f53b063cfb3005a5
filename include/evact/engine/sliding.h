#pragma once

#include <deque>
#include <memory>

#include "evact/core/compute.h"
#include "evact/graph/runner.h"

namespace evact {

/// Runs a network on windows that share frames, and keeps the work on those frames; see SteppedGraph.
/// One thread uses it at a time, for any number of streams.
class SlidingEngine {
 public:
  /// What is kept of each of a stream's latest frames, the oldest first. They have one size.
  using History = std::deque<Weights>;

  /// `length` is the frames of a window.
  SlidingEngine(const Graph& graph, Weights weights, const Compute& compute, int length);
  ~SlidingEngine();

  void use_threads(int threads);
  /// `frame` is 1,H,W,C and normalised.
  void advance(History& history, const Tensor& frame);
  /// What the network gives for the frames in `history`.
  NetworkOutput conclude(const History& history);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace evact
