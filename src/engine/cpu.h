#pragma once

#include <oneapi/dnnl/dnnl.hpp>

namespace evact {

/// Whether oneDNN will use these instructions, which ONEDNN_MAX_CPU_ISA can forbid.
inline bool cpu_has(dnnl::cpu_isa instructions) {
  // Each level's bits include those of the levels that it extends.
  const auto needed = static_cast<unsigned>(instructions);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & needed) == needed;
}

inline const dnnl::engine& cpu_engine() {
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  return engine;
}

/// A CPU stream runs each primitive to its end, so nothing need wait for it.
inline dnnl::stream& cpu_stream() {
  thread_local dnnl::stream stream(cpu_engine());
  return stream;
}

/// Primitives take their scratch memory from a plan's arena.
inline dnnl::primitive_attr attributes(const dnnl::post_ops& then = {}) {
  dnnl::primitive_attr result;
  result.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  result.set_post_ops(then);
  return result;
}

using Type = dnnl::memory::data_type;
using Layout = dnnl::memory::format_tag;

inline Type type_of(const dnnl::memory& value) { return value.get_desc().get_data_type(); }
/// N,C,T,H,W for a graph's values.
inline dnnl::memory::dims shape_of(const dnnl::memory& value) { return value.get_desc().get_dims(); }

inline dnnl::memory::desc channels_last(const dnnl::memory::dims& shape, Type type) {
  return {shape, type, Layout::ndhwc};
}

}  // namespace evact
