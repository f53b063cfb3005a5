#include "program.h"

#include <algorithm>

#include <omp.h>

#include "evact/core/error.h"
#include "evact/engine/engine.h"

namespace evact {

Program::Program(Graph graph, Weights weights, const Compute& compute)
    : graph_(std::move(graph)), weights_(std::move(weights)), compute_(compute) {
  if (compute.precision == Precision::bf16 && !cpu_has_bf16()) {
    throw Error("this CPU has no bf16 instructions; use --precision fp32");
  }
}

Weights Program::run(const std::vector<Input>& inputs) {
  // oneDNN reads the calling thread's setting, both when it plans and when it runs.
  omp_set_num_threads(compute_.threads);
  std::vector<Shape> shapes;
  std::vector<float*> addresses;
  for (const auto& [shape, data] : inputs) {
    shapes.push_back({1, shape.at(3), shape[0], shape[1], shape[2]});
    addresses.push_back(data);
  }
  const std::pair key(shapes, compute_.threads);
  if (!plans_.contains(key))
    plans_.emplace(key, make_plan(graph_, shapes, compute_.precision, weights_, stream_));
  Plan& plan = plans_.at(key);
  plan.run(addresses);

  Weights outputs;
  for (const auto& [name, value] : graph_.outputs) {
    const dnnl::memory::dims size = plan.output(value).get_desc().get_dims();
    const Tensor& copy = outputs[name] = Tensor({size[2], size[3], size[4], size[1]});
    std::ranges::copy(floats(plan.output(value)), copy.data());
  }
  return outputs;
}

}  // namespace evact
