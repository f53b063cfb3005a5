#pragma once

#include "evact/graph/graph.h"

namespace evact {

/// A value of a graph, on which arithmetic adds nodes.
struct Term {
  Graph* graph;
  Value value;

  Term then(Op op) const { return {graph, graph->add(std::move(op), {value})}; }
  Term with(Op op, Term other) const { return {graph, graph->add(std::move(op), {value, other.value})}; }

  Term operator+(Term other) const { return with(op::Add{}, other); }
  Term operator+(double shift) const { return then(op::Shift{shift}); }
  Term operator-(Term other) const { return with(op::Arithmetic{op::Arithmetic::subtract}, other); }
  Term operator*(Term other) const { return with(op::Arithmetic{op::Arithmetic::multiply}, other); }
  Term operator*(double factor) const { return then(op::Shift{.factor = factor}); }
  Term operator/(Term other) const { return with(op::Arithmetic{op::Arithmetic::divide}, other); }

  Term square() const { return *this * *this; }
  Term sqrt() const { return then(op::Function{op::Function::sqrt}); }
  Term log() const { return then(op::Function{op::Function::log}); }
  Term channel_mean() const { return then(op::Mean{op::Mean::channels}); }
  Term frame_mean() const { return then(op::Mean{op::Mean::space}); }
  Term clip_mean() const { return then(op::GlobalAverage{}); }
  /// To a mean square of 1.
  Term normalised() const { return *this / (square().channel_mean() + 1e-8).sqrt(); }
  /// The first and the second frames of all neighbouring pairs.
  Term earlier() const { return then(op::Trim{0, 1}); }
  Term later() const { return then(op::Trim{1, 0}); }
};

}  // namespace evact
