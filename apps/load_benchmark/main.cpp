// evact's side of the loading benchmark: from a file name to one normalised I3D clip, on one thread.

#include <algorithm>
#include <chrono>
#include <iostream>

#include "evact/data/loader.h"
#include "evact/weights/formats.h"

namespace evact {
namespace {

/// A new loader each time, so that indexing the file is part of the cost.
Tensor load(const fs::path& video) { return ClipLoader({}).load_views({video}, {}).front().render(); }

void run(const fs::path& sample, const std::vector<fs::path>& videos) {
  write_npy(sample, load(videos.front()));
  for (const fs::path& video : videos) {
    const auto start = std::chrono::steady_clock::now();
    load(video);
    std::cout << std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count()
              << '\n';
  }
}

}  // namespace
}  // namespace evact

int main(int argc, char** argv) {
  if (argc < 3) {
    std::cerr << "usage: evact-load-benchmark FIRST_CLIP.npy VIDEO...\nPrints milliseconds for each video.\n";
    return 2;
  }
  try {
    evact::run(argv[1], {argv + 2, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "evact-load-benchmark: " << error.what() << '\n';
    return 1;
  }
}
