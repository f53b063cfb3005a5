#pragma once

#include <memory>

#include "evact/core/compute.h"
#include "evact/graph/graph.h"
#include "evact/graph/runner.h"

namespace evact {

/// Whether this CPU computes in bf16 itself. Emulated bf16 is slower than fp32.
bool cpu_has_bf16();

inline Precision fastest_precision(bool allow_bf16) {
  return allow_bf16 && cpu_has_bf16() ? Precision::bf16 : Precision::fp32;
}

/// The CPUs that this process may use: its affinity or OMP_NUM_THREADS, within a container's quota.
int available_threads();

/// The fast CPU runner, on oneDNN. It runs clips one at a time, so a result never depends on its batch.
std::unique_ptr<Runner> make_engine(const Graph& graph, const Weights& weights, const Compute& compute);

}  // namespace evact
