#include <c10/util/accumulate.h>
#include <torch/csrc/autograd/custom_function.h>

#include "fused.h"
#include "kernels/launch.h"
#include "kernels/max_pool.h"

namespace evact {
namespace {

using kernel::packs;
using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

struct FusedMaxPool : torch::autograd::Function<FusedMaxPool> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const Window& window) {
    at::Tensor y = kernel::empty_packed(kernel::shape_after(window, x), x.options());
    const at::Tensor winners = kernel::empty_packed(y.sizes(), x.options().dtype(at::kByte));
    const kernel::Pooling pooling{kernel::grid(x), kernel::grid(y), kernel::sliding(window)};
    kernel::with_element_type(x, [&]<class T>(T) {
      kernel::for_each_pack(y,
                            kernel::MaxPool<T>{pooling, packs<T>(x), packs<T>(y), packs<uint8_t>(winners)});
    });
    // Not x itself, which can then be freed.
    context->save_for_backward({winners});
    context->saved_data = {{"shape", x.sizes()},
                           {"kernel", window.kernel},
                           {"stride", window.stride},
                           {"padding", window.padding}};
    return y;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const auto saved = [&](const char* name) { return context->saved_data.at(name).toIntVector(); };
    const at::Tensor winners = context->get_saved_variables().front();
    const at::Tensor y_gradient = kernel::packed(gradients.front());
    const at::Tensor x_gradient = kernel::empty_packed(saved("shape"), y_gradient.options());
    const kernel::Pooling pooling{
        kernel::grid(x_gradient),
        kernel::grid(y_gradient),
        {kernel::triple(saved("kernel")), kernel::triple(saved("stride")), kernel::triple(saved("padding"))}};
    kernel::with_element_type(y_gradient, [&]<class T>(T) {
      kernel::for_each_pack(x_gradient,
                            kernel::MaxPoolGradient<T>{pooling, packs<T>(y_gradient), packs<uint8_t>(winners),
                                                       packs<T>(x_gradient)});
    });
    return {x_gradient, {}};
  }
};

}  // namespace

bool fits_max_pool(const at::Tensor& x, const Window& window) {
  return fits_kernels(x) && c10::multiply_integers(window.kernel) <= kernel::largest_pool_window;
}

at::Tensor fused_max_pool(const at::Tensor& x, const Window& window) {
  return FusedMaxPool::apply(kernel::packed(x), window);
}

}  // namespace evact
