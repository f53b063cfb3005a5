#include "packed_weights.h"

namespace evact {

using dnnl::memory;

memory PackedWeights::get(const std::string& key, const memory::desc& wanted,
                          const std::function<Tensor()>& make) {
  memory source;
  for (auto [entry, end] = packed_.equal_range(key); entry != end; ++entry) {
    source = entry->second.memory;
    if (source.get_desc() == wanted) return source;
  }
  const Shape sides = wanted.get_dims();
  const Tensor elements = source ? Tensor(sides) : make().reshaped(sides);
  memory plain({sides, Type::f32, sides.size() == 2 ? Shape{1, sides[0]} : row_major_strides(sides)},
               cpu_engine(), elements.data());
  // From one blocked layout straight to another is ten times slower.
  if (source) dnnl::reorder(source, plain).execute(cpu_stream(), source, plain);
  // From the allocator of tensors, so that it takes the place of those that were released.
  const Tensor storage({static_cast<int64_t>(wanted.get_size() / sizeof(float)) + 1});
  memory packed(wanted, cpu_engine(), storage.data());
  dnnl::reorder(plain, packed).execute(cpu_stream(), plain, packed);
  packed_.emplace(key, Packed{storage, packed});
  return packed;
}

memory::desc PackedWeights::layout(const std::string& key, const memory::desc& fallback) const {
  const auto found = packed_.find(key);
  return found == packed_.end() ? fallback : found->second.memory.get_desc();
}

memory PackedWeights::vector(const std::string& name) {
  return get(name, {{plain(name).size()}, Type::f32, Layout::a}, [&] { return plain(name); });
}

}  // namespace evact
