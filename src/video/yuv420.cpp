#include "yuv420.h"

#include <algorithm>
#include <vector>

#include "evact/core/dispatch.h"

namespace evact {
namespace {

/// In 16.16 fixed point, for chroma that is 16 times its sample's value.
struct Matrix {
  int32_t luma, offset, red_v, blue_u, green_u, green_v;
};

Matrix matrix_of(const AVFrame& frame) {
  const bool full = frame.color_range == AVCOL_RANGE_JPEG || frame.format == AV_PIX_FMT_YUVJ420P;
  const int* limited = sws_getCoefficients(frame.colorspace);  // BT.601 if the frame is untagged
  const auto chroma = [&](int i) { return (full ? limited[i] * 224 / 255 + 8 : limited[i] + 8) / 16; };
  const int32_t luma = full ? 1 << 16 : (255 << 16) / 219;
  return {luma, (1 << 15) - (full ? 0 : 16 * luma), chroma(0), chroma(1), chroma(2), chroma(3)};
}

/// Interpolates one row of chroma to full width, centred on 0 and 16 times as large.
/// Each sample lies at the centre of its four pixels, as in swscale.
/// `near` is the closer of the two stored rows, and `blended` has room for `samples` + 2 values.
EVACT_FOR_EACH_CPU void upsample(const uint8_t* near, const uint8_t* far, int samples,
                                 int16_t* __restrict blended, int16_t* __restrict row) {
  for (int i = 0; i < samples; ++i) blended[i + 1] = static_cast<int16_t>(3 * near[i] + far[i] - 4 * 128);
  blended[0] = blended[1];
  blended[samples + 1] = blended[samples];
  for (int i = 0; i < samples; ++i) {
    row[2 * i] = static_cast<int16_t>(3 * blended[i + 1] + blended[i]);
    row[2 * i + 1] = static_cast<int16_t>(3 * blended[i + 1] + blended[i + 2]);
  }
}

EVACT_FOR_EACH_CPU void convert_row(const uint8_t* y, const int16_t* u, const int16_t* v, int width, Matrix m,
                                    uint8_t* __restrict rgb) {
  for (int x = 0; x < width; ++x) {
    const int32_t luma = m.luma * y[x] + m.offset;
    rgb[3 * x] = static_cast<uint8_t>(std::clamp((luma + m.red_v * v[x]) >> 16, 0, 255));
    rgb[3 * x + 1] =
        static_cast<uint8_t>(std::clamp((luma - m.green_u * u[x] - m.green_v * v[x]) >> 16, 0, 255));
    rgb[3 * x + 2] = static_cast<uint8_t>(std::clamp((luma + m.blue_u * u[x]) >> 16, 0, 255));
  }
}

}  // namespace

bool is_yuv420(const AVFrame& frame) {
  return frame.format == AV_PIX_FMT_YUV420P || frame.format == AV_PIX_FMT_YUVJ420P;
}

void yuv420_to_rgb(const AVFrame& frame, AVFrame& rgb) {
  const Matrix matrix = matrix_of(frame);
  const int samples = (frame.width + 1) / 2;
  const int last_row = (frame.height - 1) / 2;
  const auto row_of = [](const AVFrame& image, int plane, ptrdiff_t row) {
    return image.data[plane] + row * image.linesize[plane];
  };
  std::vector<int16_t> blended(samples + 2);
  std::vector<int16_t> u(2 * samples);
  std::vector<int16_t> v(2 * samples);
  for (int y = 0; y < frame.height; ++y) {
    const int far = std::clamp(y / 2 + (y % 2 == 0 ? -1 : 1), 0, last_row);
    upsample(row_of(frame, 1, y / 2), row_of(frame, 1, far), samples, blended.data(), u.data());
    upsample(row_of(frame, 2, y / 2), row_of(frame, 2, far), samples, blended.data(), v.data());
    convert_row(row_of(frame, 0, y), u.data(), v.data(), frame.width, matrix, row_of(rgb, 0, y));
  }
}

}  // namespace evact
