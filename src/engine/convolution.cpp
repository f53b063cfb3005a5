#include "convolution.h"

#include <cstring>

#include "winograd.h"

namespace evact {
namespace {

using dnnl::memory;

/// bf16 and int8 instructions take several channels at once, which a clip's three do not fill. So the frames
/// that a window sees, and the columns that it steps over, become channels, and the padding is written out.
class Stacking {
 public:
  explicit Stacking(const FusedLayer& layer) : window_(layer.conv.window), input_(shape_of(layer.input)) {
    const Shape output = shape_of(layer.output);
    stacked_ = {1, columns() * cell(), output[2], input_[3] + 2 * window_.padding[1],
                output[4] + window().kernel[2] - 1};
  }

  static bool suits(const FusedLayer& layer) {
    return type_of(layer.input) != Type::f32 && is_thin(layer.conv, shape_of(layer.input)[1]);
  }

  Window window() const {
    return {{1, window_.kernel[1], groups_of(columns(), window_.kernel[2])}, {1, window_.stride[1], 1}};
  }

  Tensor stack_kernel(const Tensor& plain) const {
    const auto [frames, height, width] = window_.kernel;
    const int64_t steps = window().kernel[2];
    Tensor kernel({plain.shape()[0], stacked_[1], height, steps}, 0);
    const float* next = plain.data();
    for (int64_t filter = 0; filter < plain.shape()[0]; ++filter) {
      for (int64_t tap = 0; tap < input_[1] * frames * height * width; ++tap) {
        const int64_t x = tap % width;
        const int64_t plane = tap / width / height;  // channel * frames + frame
        const int64_t channel = x % columns() * cell() + plane % frames * input_[1] + plane / frames;
        kernel.row(filter)[(channel * height + tap / width % height) * steps + x / columns()] = *next++;
      }
    }
    return kernel;
  }

  memory append(const FusedLayer& layer, Plan& plan) const {
    const memory from = layer.input;
    const memory to = plan.reserve(channels_last(stacked_, type_of(from)));
    const auto element = static_cast<int64_t>(memory::data_type_size(type_of(from)));
    const int64_t pixel = input_[1] * element;
    const int64_t cell_bytes = cell() * element;
    // A row of nothing but padding.
    std::vector<uint8_t> blank(stacked_[4] * stacked_[1] * element);
    for (size_t i = 0; i < blank.size() && layer.input_coding != nullptr; ++i)
      blank[i] = static_cast<uint8_t>(layer.input_coding->zero[i % cell() % input_[1]]);
    const int64_t width = std::min(input_[4], stacked_[4] * columns() - window_.padding[2]);

    plan.append_tasks({from, to}, stacked_[2] * stacked_[3], {}, [=, *this](int64_t task, auto /*scratch*/) {
      std::byte* row = address_of(to) + task * std::ssize(blank);
      std::memcpy(row, blank.data(), blank.size());
      const int64_t y = task % stacked_[3] - window_.padding[1];
      for (int64_t tap = 0; tap < window_.kernel[0] && y >= 0 && y < input_[3]; ++tap) {
        const int64_t t = task / stacked_[3] * window_.stride[0] - window_.padding[0] + tap;
        if (t < 0 || t >= input_[2]) continue;
        (element == 1 ? spread<1> : spread<2>)(address_of(from) + (t * input_[3] + y) * input_[4] * pixel,
                                               width, row + window_.padding[2] * cell_bytes + tap * pixel,
                                               cell_bytes);
      }
    });
    return to;
  }

 private:
  template <int64_t element>
  static void spread(const std::byte* pixels, int64_t count, std::byte* cells, int64_t cell_bytes) {
    constexpr int64_t pixel = Graph::input_channels * element;
    for (int64_t x = 0; x < count; ++x) std::memcpy(cells + x * cell_bytes, pixels + x * pixel, pixel);
  }

  int64_t columns() const { return window_.stride[2]; }
  /// The channels that one column takes.
  int64_t cell() const { return groups_of(4, window_.kernel[0] * input_[1]) * 4; }

  Window window_;
  Shape input_;
  Shape stacked_;
};

/// One primitive that computes a layer, with its sum, its activation and its codings.
class Direct {
 public:
  Direct(const FusedLayer& layer, PackedWeights& weights, Plan& plan)
      : layer_(layer), weights_(weights), plan_(plan) {}

  void as_convolution() {
    const op::Conv& conv = layer_.conv;
    const auto stacking = Stacking::suits(layer_) ? std::optional<Stacking>(layer_) : std::nullopt;
    const memory input = stacking ? stacking->append(layer_, plan_) : layer_.input;
    const auto [kernel, stride, padding] = stacking ? stacking->window() : conv.window;
    memory::dims sides{conv.channels / conv.groups, shape_of(input)[1] / conv.groups, kernel[0], kernel[1],
                       kernel[2]};
    if (conv.groups > 1) sides.insert(sides.begin(), conv.groups);
    const dnnl::convolution_forward::primitive_desc description(
        cpu_engine(), dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct,
        input.get_desc(), {sides, kernel_type(), Layout::any}, bias({conv.channels}),
        layer_.output.get_desc(), dims(stride), dims(padding), dims(padding), epilogue(0));
    append(description, input, layer_.output,
           [&] { return stacking ? stacking->stack_kernel(take_kernel()) : take_kernel(); });
  }

  /// Unlike a convolution, it takes its weights in the layout that an earlier plan has given them.
  void as_product() {
    const memory input = plan_.rows(layer_.input);
    const memory output = plan_.rows(layer_.output);
    const Shape row{1, layer_.conv.channels};
    const memory::desc kernel =
        weights_.layout(layer_.kernel_name(), {{shape_of(input)[1], row[1]}, kernel_type(), Layout::any});
    append(dnnl::matmul::primitive_desc(cpu_engine(), input.get_desc(), kernel, bias(row), output.get_desc(),
                                        epilogue(1)),
           input, output, [&] { return take_kernel(); });
  }

 private:
  bool is_int8() const { return layer_.input_coding != nullptr; }
  bool has_bias() const { return layer_.conv.has_bias || is_int8(); }
  Type kernel_type() const { return is_int8() ? Type::s8 : type_of(layer_.input); }
  std::string scales_name() const { return layer_.conv.name + ".scales"; }

  memory::desc bias(const Shape& shape) const {
    return has_bias() ? memory::desc(shape, Type::f32, row_major_strides(shape)) : memory::desc();
  }

  dnnl::primitive_attr epilogue(int kernel_output_axis) const {
    dnnl::post_ops then;
    if (layer_.adds) then.append_sum();
    if (layer_.activation) then.append_eltwise(*layer_.activation, 0, 0);
    dnnl::primitive_attr result = attributes(then);
    if (is_int8()) result.set_scales_mask(DNNL_ARG_WEIGHTS, 1 << kernel_output_axis);
    return result;
  }

  /// In int8, it also leaves the bias and the scales that go with the rounded kernel.
  Tensor take_kernel() {
    Tensor kernel = weights_.plain(layer_.kernel_name());
    if (!may_suit_winograd(layer_)) weights_.release(layer_.kernel_name());
    if (!is_int8()) return kernel;
    const op::Conv& conv = layer_.conv;
    const Int8Layer rounded =
        round_layer({kernel, conv.has_bias ? weights_.plain(layer_.bias_name()) : Tensor({conv.channels}, 0)},
                    weights_.plain(range_name(conv.name)), weights_.plain(weight_limit_name).data()[0],
                    *layer_.input_coding, layer_.output_coding);
    weights_.add(layer_.bias_name(), rounded.bias);
    weights_.add(scales_name(), rounded.scales);
    return rounded.kernel;
  }

  void append(const dnnl::primitive_desc_base& description, const memory& input, const memory& output,
              const std::function<Tensor()>& make_kernel) {
    Plan::Arguments arguments{{DNNL_ARG_SRC, input}, {DNNL_ARG_DST, output}};
    arguments[DNNL_ARG_WEIGHTS] = weights_.get(layer_.kernel_name(), description.weights_desc(), make_kernel);
    if (has_bias())
      arguments[DNNL_ARG_BIAS] = weights_.get(layer_.bias_name(), description.weights_desc(1),
                                              [&] { return weights_.plain(layer_.bias_name()); });
    if (is_int8()) arguments[DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS] = weights_.vector(scales_name());
    plan_.append(description, std::move(arguments));
  }

  const FusedLayer& layer_;
  PackedWeights& weights_;
  Plan& plan_;
};

}  // namespace

void append_convolution(const FusedLayer& layer, PackedWeights& weights, Plan& plan) {
  if (suits_winograd(layer)) return append_winograd(layer, weights, plan);
  const auto& [kernel, stride, padding] = layer.conv.window;
  constexpr Extent one{1, 1, 1};
  const bool is_pointwise = kernel == one && stride == one && padding == Extent{} && layer.conv.groups == 1;
  Direct direct(layer, weights, plan);
  is_pointwise ? direct.as_product() : direct.as_convolution();
}

}  // namespace evact
