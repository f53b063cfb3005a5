#pragma once

#include "evact/graph/graph.h"

namespace evact {

// The small operations that oneDNN lacks, or runs slowly when sides stretch. Each writes its first argument.

/// A T,H,W,C value in fp32.
struct Block {
  float* data;
  int64_t frames, rows, columns, channels;

  int64_t positions() const { return rows * columns; }
  int64_t frame_size() const { return positions() * channels; }
  float* frame(int64_t t) const { return data + t * frame_size(); }
};

void combine(Block to, Block a, Block b, op::Arithmetic::Kind kind);
void average_channels(Block to, Block from);
void average_frames(Block to, Block from);
void copy_frames(Block to, Block from, int64_t first);
void fill_coordinates(Block to, op::Coordinate::Axis axis);
void measure_distances(Block to, Block from, const Tensor& scale, const Tensor& centres);
void standardise(Block to, Block from, const Tensor& mean, const Tensor& scale);
/// op::TimeShift, on a channels-last value of any type. `shape` is 1,C,T,H,W.
void shift_in_time(void* to, const void* from, const Shape& shape, size_t element_bytes);

/// What op::Tokens adds to a zero and then the patches of a `rows` by `columns` grid.
Tensor token_offsets(const Tensor& class_token, const Tensor& positions, int64_t rows, int64_t columns);
void make_tokens(Block to, Block from, const Tensor& offsets);
void drop_first_token(Block to, Block from);
void keep_first_token(Block to, Block from);

}  // namespace evact
