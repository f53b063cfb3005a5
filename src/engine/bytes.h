#pragma once

#include <set>

#include "evact/graph/graph.h"

// How a graph runs in int8; see docs/speed.md.

namespace evact {

/// A value in unsigned bytes: in each channel, x times `levels` plus `zero`, which is a whole number.
struct Coding {
  std::vector<float> levels;
  std::vector<float> zero;

  /// Adds the channels of another.
  void append(const Coding& more) {
    levels.insert(levels.end(), more.levels.begin(), more.levels.end());
    zero.insert(zero.end(), more.zero.begin(), more.zero.end());
  }
};

struct ByteLayout {
  /// The convolutions and linear layers that compute on bytes.
  std::set<Value> layers;
  /// Of each value that is read as bytes.
  std::map<Value, Coding> codings;
  /// Those of them that are made as bytes, and never exist in another type.
  std::set<Value> only_bytes;
};

/// A layer is in int8 if `weights` has the range of its input.
ByteLayout lay_out_bytes(const Graph& graph, const Weights& weights);

/// The rows of a range, each of which has an entry for every channel that the layer reads.
enum RangeRow { lowest_row, highest_row, average_row, range_rows };
inline std::string range_name(const std::string& layer) { return int8_prefix + layer; }
/// The largest size of a rounded weight.
inline const std::string weight_limit_name = int8_prefix + "weight_limit";

/// Present if the rest of the network was tried in bf16, and so may run in it.
inline const std::string with_bf16_name = int8_prefix + "with_bf16";

/// Null for a node that is no convolution or linear layer.
const std::string* layer_name(const Node& node);
/// Whether it is a stem, which slides over the colours of a clip.
inline bool is_thin(const op::Conv& conv, int64_t channels_in) {
  return channels_in == Graph::input_channels && conv.window.padding[2] > 0 && conv.groups == 1;
}
/// For each value, whether it cannot be negative. Only then is its byte 0 a zero, as padding must be.
std::vector<bool> find_rectified(const Graph& graph);

/// Output = kernel * input * scales + bias, where the kernel has whole numbers and the input is bytes.
struct Int8Layer {
  Tensor kernel;
  Tensor bias;
  Tensor scales;
};
/// Of `exact`, which has no scales. With `output`, the result is in that coding.
Int8Layer round_layer(const Int8Layer& exact, const Tensor& range, float limit, const Coding& input,
                      const Coding* output);

/// `from` has `count` elements in fp32, or else in bf16, and starts at the first channel of `coding`. GELU,
/// if it is asked for, comes first.
void encode_bytes(const void* from, bool is_fp32, bool applies_gelu, int64_t count, const Coding& coding,
                  uint8_t* to);

}  // namespace evact
