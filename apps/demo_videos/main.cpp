// Draws the videos of scripts/demo and scripts/make_videos.

#include <iostream>
#include <map>

#include "evact/video/writer.h"
#include "sets.h"

namespace evact {

cv::Scalar random_colour(Random& random, double low, double high) {
  return {random.uniform(low, high), random.uniform(low, high), random.uniform(low, high)};
}

void write_video(const fs::path& path, const cv::Mat& background, int frames,
                 const std::function<void(cv::Mat&, int)>& draw) {
  fs::create_directories(path.parent_path());
  VideoWriter writer(path, background.cols, background.rows, frame_rate);
  for (int frame = 0; frame < frames; ++frame) {
    cv::Mat image = background.clone();
    draw(image, frame);
    writer.write(image);
  }
  writer.finish();
}

}  // namespace evact

int main(int argc, char** argv) {
  try {
    const std::map<std::string, void (*)(const evact::fs::path&)> sets{
        {"demo", evact::write_demo_set}, {"speed", evact::write_speed_set}, {"bias", evact::write_bias_set}};
    if (argc != 3 || !sets.contains(argv[1])) {
      std::cerr << "usage: evact-demo-videos demo|speed|bias FOLDER\n";
      return 2;
    }
    sets.at(argv[1])(argv[2]);
  } catch (const std::exception& error) {
    std::cerr << "evact-demo-videos: " << error.what() << '\n';
    return 1;
  }
}
