#pragma once

#include "plan.h"

namespace evact {

/// op::Attention. One head of one frame is a task, so that its scores never leave the core's cache.
dnnl::memory append_attention(const dnnl::memory& queries, const dnnl::memory& keys,
                              const dnnl::memory& values, int64_t heads, Plan& plan);

}  // namespace evact
