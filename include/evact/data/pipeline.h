#pragma once

#include <array>
#include <vector>

#include "evact/data/sampler.h"

namespace evact {

// What happens to frames on their way to the network. The defaults are DEAR's for I3D.

/// The steps that training and inference share.
struct Preprocessing {
  /// Stands in where frames are counted and their rate is not known.
  static constexpr double usual_frame_rate = 30;

  int clip_length = 32;
  int frame_interval = 2;
  /// `cover` sampling shortens the clips of a short video to as few frames as this before it loops them.
  /// 0 never shortens them.
  int shortest_clip = 0;
  /// Footage is resampled to this many frames a second first, so that 30 and 60 fps give the same clips.
  /// 0 takes the frames as they come, as the reference does.
  double frame_rate = 0;
  /// The first resize.
  int short_side = 256;
  /// The sides of a `whole` view are multiples of this.
  int side_multiple = 1;
  /// Averages pixels when shrinking, so that 1080p and 240p footage look alike. The reference does not.
  bool antialias = false;
  /// Stretches pixels that are not square. The reference does not.
  bool correct_aspect = false;
  /// Folders of frames have no timestamps, so seconds are counted at this rate.
  double frame_folder_rate = 30;
  std::array<double, 3> mean{123.675, 116.28, 103.53};
  std::array<double, 3> deviation{58.395, 57.12, 57.375};

  /// The seconds from the start of one clip to that of the next without a gap.
  double clip_seconds() const {
    return clip_length * frame_interval / (frame_rate > 0 ? frame_rate : usual_frame_rate);
  }
};

enum class RandomCrop { multi_scale, random_resized };

enum class ColourJitter {
  none,
  /// The reference's: it flickers from frame to frame, and turns hue by any angle.
  reference,
  /// The same steps, alike for all frames, with hue turned by at most 18 degrees.
  steady,
};

struct Augmentation {
  Sampling sampling = Sampling::dense;
  /// Whether frames get the first resize before they are cropped.
  bool resize_first = true;
  RandomCrop crop = RandomCrop::multi_scale;
  /// The side of the square to which the crop is resized.
  int size = 224;
  /// multi_scale: sides as shares of the short side, how far apart in that list width and height may be,
  /// and whether the crop has 13 positions or 5.
  std::vector<double> scales{1, 0.8};
  int scale_gap = 0;
  bool more_positions = false;
  /// random_resized: the smallest share of the frame's area.
  double min_area = 0.08;
  double flip = 0.5;
  ColourJitter colour_jitter = ColourJitter::none;
  /// Only every so manieth frame of a clip is kept.
  int frame_step = 1;

  int frames_of(int clip_length) const { return (clip_length + frame_step - 1) / frame_step; }
};

/// `whole` is the uncut frame in its own shape, resized to about the area of a square crop.
enum class Crops { centre, three, whole };

/// Harm that is done to footage on purpose, after it is resized.
struct Distortion {
  /// The standard deviation of Gaussian noise, in levels of 255.
  double noise = 0;
  /// That of a Gaussian blur, in pixels.
  double blur = 0;
  /// Of JPEG compression, from 1 to 100; 0 for none.
  int quality = 0;
  /// Whether each clip's frames come in another order.
  bool shuffled = false;

  bool operator==(const Distortion&) const = default;
};

/// The clips and crops through which a video is seen at test time.
struct Views {
  Sampling sampling = Sampling::uniform;
  int clips = 1;
  Crops crops = Crops::centre;
  int size = 224;
  Distortion distortion;

  bool operator==(const Views&) const = default;
};

}  // namespace evact
