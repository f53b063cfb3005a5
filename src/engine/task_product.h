#pragma once

#include "cpu.h"

namespace evact {

/// A matrix product for the tasks of Plan::append_tasks: one thread runs it alone, on addresses of its own.
class TaskProduct {
 public:
  TaskProduct(const dnnl::memory::desc& left, const dnnl::memory::desc& right,
              const dnnl::memory::desc& result);

  /// As oneDNN has chosen it, if its layout was `any`.
  const dnnl::memory::desc& right() const { return right_; }
  size_t scratch_bytes() const { return scratch_.get_size(); }

  void operator()(void* left, void* right, void* result, void* scratch) const;

 private:
  dnnl::memory::desc left_, right_, result_, scratch_;
  dnnl::matmul product_;
};

}  // namespace evact
