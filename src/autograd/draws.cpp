#include "draws.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/tensor.h>

namespace evact {

std::vector<Shape> shapes_in_step(const Graph& graph, const Shape& input_shape) {
  Shape channels_first{input_shape.front(), input_shape.back()};
  channels_first.insert(channels_first.end(), input_shape.begin() + 1, input_shape.end() - 1);
  channels_first.resize(5, 1);
  return graph.shapes(channels_first);
}

at::Tensor draw_normal(int64_t count, Random& random) {
  return at::randn({count}, at::detail::createCPUGenerator(random.bits()));
}

TorchTensors draw_for_step(const Graph& graph, const Shape& input_shape, Random& random) {
  const std::vector<Shape> shapes = shapes_in_step(graph, input_shape);
  TorchTensors draws;
  for (Value value = 0; value < std::ssize(shapes); ++value) {
    const Op& op = graph.nodes[value].op;
    if (const auto* dropout = std::get_if<op::Dropout>(&op); dropout != nullptr && dropout->rate != 0) {
      const auto kept = static_cast<float>(1 / (1 - dropout->rate));
      std::vector<float> factors(element_count(shapes[value]));
      for (float& factor : factors) factor = random.chance(dropout->rate) ? 0 : kept;
      draws[draw_name(value)] = at::tensor(factors);
    } else if (std::holds_alternative<op::ShuffleTime>(op)) {
      draws[draw_name(value)] = at::tensor(random.permutation(static_cast<int>(shapes[value][2])));
    }
  }
  return draws;
}

}  // namespace evact
