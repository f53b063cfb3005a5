// Draws the videos of scripts/demo: stick figures whose classes differ only in how they move.

#include <cmath>
#include <format>
#include <iostream>
#include <numbers>

#include <opencv2/imgproc.hpp>

#include "evact/core/random.h"
#include "evact/video/writer.h"

namespace evact {
namespace {

constexpr int side = 128;
constexpr int frame_rate = 25;
constexpr int frames = 50;
constexpr double pi = std::numbers::pi;

/// Lengths are in body heights. Angles are in radians from straight down, and positive away from the body.
struct Pose {
  cv::Point2d hips;
  double tilt = 0;
  std::array<double, 2> arms{0.3, 0.3};
  std::array<double, 2> legs{0.15, 0.15};
  double knee_bend = 0;
};

struct Action {
  const char* name;
  /// `phase` goes once round the circle with each repetition.
  Pose (*pose)(double phase);
};

double pulse(double phase) { return (1 - std::cos(phase)) / 2; }

constexpr std::array known_actions{
    Action{"wave", [](double phase) { return Pose{.arms = {0.3, 2.3 + 0.6 * std::sin(2 * phase)}}; }},
    Action{"jump", [](double phase) { return Pose{.hips = {0, -0.3 * pulse(phase)}}; }},
    Action{
        "squat",
        [](double phase) { return Pose{.hips = {0, 0.25 * pulse(phase)}, .knee_bend = 1.1 * pulse(phase)}; }},
    Action{"kick", [](double phase) { return Pose{.legs = {0.15, 0.15 + 1.5 * pulse(phase)}}; }},
};

constexpr Action unseen_action{"bow", [](double phase) { return Pose{.tilt = 1.2 * pulse(phase)}; }};

struct Scene {
  cv::Point2d centre;
  double height;
  cv::Scalar colour;

  void draw(cv::Mat& image, const Pose& pose) const {
    constexpr int subpixel_bits = 4;
    const auto place = [&](cv::Point2d point) {
      return cv::Point((centre + height * point) * (1 << subpixel_bits));
    };
    const auto limb = [&](cv::Point2d from, double angle, double length) {
      const cv::Point2d to = from + length * cv::Point2d(std::sin(angle), std::cos(angle));
      cv::line(image, place(from), place(to), colour, 4, cv::LINE_AA, subpixel_bits);
      return to;
    };
    const cv::Point2d shoulders = limb(pose.hips, pi - pose.tilt, 0.32);
    const cv::Point2d head = limb(shoulders, pi - pose.tilt, 0.12);
    cv::circle(image, place(head), cvRound(0.08 * height * (1 << subpixel_bits)), colour, cv::FILLED,
               cv::LINE_AA, subpixel_bits);
    for (const int limb_side : {0, 1}) {
      const double outward = limb_side == 0 ? -1 : 1;
      limb(shoulders, outward * pose.arms[limb_side], 0.34);
      const cv::Point2d knee = limb(pose.hips, outward * (pose.legs[limb_side] + pose.knee_bend), 0.24);
      limb(knee, outward * (pose.legs[limb_side] - pose.knee_bend), 0.24);
    }
  }
};

void write_video(const fs::path& path, const Action& action, Random random) {
  const auto colour = [&](double low, double high) {
    return cv::Scalar{random.uniform(low, high), random.uniform(low, high), random.uniform(low, high)};
  };
  const cv::Scalar background = colour(10, 80);
  const Scene scene{{side * random.uniform(0.4, 0.6), side * random.uniform(0.52, 0.6)},
                    side * random.uniform(0.5, 0.65),
                    colour(170, 255)};
  const double start = random.uniform(0, 2 * pi);
  const double step = 2 * pi * random.uniform(0.9, 1.3) / frame_rate;

  fs::create_directories(path.parent_path());
  VideoWriter writer(path, side, side, frame_rate);
  for (int frame = 0; frame < frames; ++frame) {
    cv::Mat image(side, side, CV_8UC3, background);
    scene.draw(image, action.pose(start + frame * step));
    writer.write(image);
  }
  writer.finish();
}

void write_class(const fs::path& folder, const std::string& part, const Action& action, int count) {
  for (int i = 0; i < count; ++i) {
    write_video(folder / part / action.name / std::format("{}_{:02}.mp4", action.name, i), action,
                Random(0, part + action.name, i));
  }
}

}  // namespace
}  // namespace evact

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: evact-demo-videos FOLDER\n";
    return 2;
  }
  try {
    for (const evact::Action& action : evact::known_actions) {
      evact::write_class(argv[1], "train", action, 40);
      evact::write_class(argv[1], "test", action, 10);
    }
    evact::write_class(argv[1], "unseen", evact::unseen_action, 20);
  } catch (const std::exception& error) {
    std::cerr << "evact-demo-videos: " << error.what() << '\n';
    return 1;
  }
}
