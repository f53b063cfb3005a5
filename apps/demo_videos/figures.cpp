// Stick figures whose classes differ only in how they move.

#include <cmath>
#include <numbers>

#include <opencv2/imgproc.hpp>

#include "sets.h"

namespace evact {
namespace {

constexpr int side = 128;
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

void write_action(const fs::path& path, const Action& action, Random random) {
  const cv::Scalar background = random_colour(random, 10, 80);
  const Scene scene{{side * random.uniform(0.4, 0.6), side * random.uniform(0.52, 0.6)},
                    side * random.uniform(0.5, 0.65),
                    random_colour(random, 170, 255)};
  const double start = random.uniform(0, 2 * pi);
  const double step = 2 * pi * random.uniform(0.9, 1.3) / frame_rate;
  write_video(path, cv::Mat(side, side, CV_8UC3, background), 2 * frame_rate,
              [&](cv::Mat& image, int frame) { scene.draw(image, action.pose(start + frame * step)); });
}

void write_class(const fs::path& folder, const std::string& part, const Action& action, int count) {
  for (int i = 0; i < count; ++i)
    write_action(folder / part / action.name / std::format("{}_{:02}.mp4", action.name, i), action,
                 Random(0, part + action.name, i));
}

/// `speed` is in pixels a second. The figure's gait says nothing of it.
void write_walk(const fs::path& path, double speed, Random& random) {
  const cv::Scalar background = random_colour(random, 10, 80);
  const double velocity = random.chance(0.5) ? speed : -speed;
  const Scene middle{{side * random.uniform(0.45, 0.55), side * random.uniform(0.5, 0.6)},
                     side * random.uniform(0.45, 0.6),
                     random_colour(random, 170, 255)};
  const double start = random.uniform(0, 2 * pi);
  write_video(path, cv::Mat(side, side, CV_8UC3, background), frame_rate, [&](cv::Mat& image, int frame) {
    const double seconds = static_cast<double>(frame) / frame_rate - 0.5;
    const double stride = 0.1 + 0.2 * pulse(start + 2 * pi * seconds);
    Scene scene = middle;
    scene.centre.x += velocity * seconds;
    scene.draw(image, {.legs = {stride, stride}});
  });
}

}  // namespace

void write_demo_set(const fs::path& folder) {
  for (const Action& action : known_actions) {
    write_class(folder, "train", action, 40);
    write_class(folder, "test", action, 10);
  }
  write_class(folder, "unseen", unseen_action, 20);
}

void write_speed_set(const fs::path& folder) {
  for (const auto& [part, count, slowest, fastest] : {std::tuple("train", 200, 10, 40),
                                                      {"test", 200, 10, 40},
                                                      {"slower", 30, 0, 5},
                                                      {"faster", 30, 55, 90}}) {
    std::string list = "video,value\n";
    for (int i = 0; i < count; ++i) {
      Random random(0, part, i);
      const double speed = random.uniform(slowest, fastest);
      const std::string name = std::format("{}/{:03}.mp4", part, i);
      write_walk(folder / name, speed, random);
      list += std::format("{},{:.2f}\n", name, speed);
    }
    write_file(folder / std::format("{}.csv", part), list);
  }
}

}  // namespace evact
