#include "evact/engine/engine.h"

#include <algorithm>
#include <cmath>
#include <fstream>

#include <omp.h>

#include "evact/graph/passes.h"
#include "program.h"

namespace evact {
namespace {

class Engine final : public Runner {
 public:
  Engine(InferenceGraph network, const Compute& compute)
      : program_(std::move(network.graph), std::move(network.weights), compute) {}

  NetworkOutput run(const Tensor& clips) override {
    const Shape& shape = clips.shape();
    NetworkOutput result;
    for (int64_t clip = 0; clip < shape[0]; ++clip) {
      for (const auto& [name, row] :
           program_.run({{{shape.begin() + 1, shape.end()}, clips.row(clip).data()}})) {
        Tensor& rows = result[name];
        if (clip == 0) rows = Tensor({shape[0], row.size()});
        std::ranges::copy(row.values(), rows.row(clip).begin());
      }
    }
    return result;
  }

 private:
  Program program_;
};

}  // namespace

bool cpu_has_bf16() {
  // Each level's bits include those of the levels that it extends.
  const auto needed = static_cast<unsigned>(dnnl::cpu_isa::avx512_core_bf16);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & needed) == needed;
}

int available_threads() {
  // Threads beyond the quota would be paused while the others wait for them.
  double quota = 0;
  double period = 0;
  std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period;
  const int threads = omp_get_max_threads();
  return period > 0 ? std::clamp(static_cast<int>(std::ceil(quota / period)), 1, threads) : threads;
}

std::unique_ptr<Runner> make_engine(const Graph& graph, const Weights& weights, const Compute& compute) {
  return std::make_unique<Engine>(simplify_for_inference(graph, weights, runner_outputs(graph)), compute);
}

}  // namespace evact
