#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDACachingAllocator.h>

#include "cuda.h"

namespace evact::cuda {

struct Recording {
  at::cuda::CUDAGraph graph;
};

std::shared_ptr<Recording> record(const std::function<void()>& work, Recording* sibling) {
  // A recording cannot draw on the blocks that plain runs left in the cache.
  c10::cuda::CUDACachingAllocator::emptyCache();
  auto recording = std::make_shared<Recording>();
  recording->graph.capture_begin(sibling != nullptr ? sibling->graph.pool() : c10::cuda::MempoolId_t{0, 0},
                                 cudaStreamCaptureModeThreadLocal);
  try {
    work();
  } catch (...) {
    recording->graph.capture_end();  // or the stream would stay unusable
    throw;
  }
  recording->graph.capture_end();
  return recording;
}

void replay(Recording& recording) { recording.graph.replay(); }

}  // namespace evact::cuda
