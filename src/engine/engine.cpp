#include "evact/engine/engine.h"

#include <algorithm>
#include <cmath>
#include <fstream>

#include <omp.h>

#include "evact/core/error.h"
#include "evact/graph/passes.h"
#include "lowering.h"

namespace evact {
namespace {

class Engine final : public Runner {
 public:
  Engine(InferenceGraph network, const Compute& compute)
      : graph_(std::move(network.graph)), weights_(std::move(network.weights)), compute_(compute) {}

  NetworkOutput run(const Tensor& clips) override {
    // oneDNN reads the calling thread's setting, both when it plans and when it runs.
    omp_set_num_threads(compute_.threads);
    const Shape& shape = clips.shape();
    const Shape clip_shape{1, shape.at(4), shape[1], shape[2], shape[3]};
    if (!plans_.contains(clip_shape)) {
      plans_.emplace(clip_shape, make_plan(graph_, clip_shape, compute_.precision, weights_, stream_));
    }
    Plan& plan = plans_.at(clip_shape);

    NetworkOutput result;
    for (int64_t clip = 0; clip < shape[0]; ++clip) {
      plan.run(clips.row(clip));
      for (const auto& [name, value] : graph_.outputs) {
        Tensor& rows = name == output::logits ? result.logits : result.features;
        if (clip == 0) rows = Tensor({shape[0], std::ssize(plan.output(value))});
        std::ranges::copy(plan.output(value), rows.row(clip).begin());
      }
    }
    return result;
  }

 private:
  Graph graph_;
  PackedWeights weights_;
  Compute compute_;
  dnnl::engine cpu_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{cpu_};
  std::map<Shape, Plan> plans_;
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
  if (compute.precision == Precision::bf16 && !cpu_has_bf16()) {
    throw Error("this CPU has no bf16 instructions; use --precision fp32");
  }
  return std::make_unique<Engine>(simplify_for_inference(graph, weights, runner_outputs(graph)), compute);
}

}  // namespace evact
