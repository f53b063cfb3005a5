#include <memory>

#include <pango/pangocairo.h>

#include "evact/core/console.h"
#include "evact/data/pictures.h"

namespace evact {
namespace {

template <class Object, class Argument>
auto owned(Object* object, void (*release)(Argument*)) {
  return std::unique_ptr<Object, void (*)(Argument*)>(object, release);
}

}  // namespace

// OpenCV's own text neither joins letters nor finds a font for each script.
void draw_text(cv::Mat picture, const std::string& text, cv::Point origin, int size,
               const cv::Scalar& colour) {
  const cv::Rect area = cv::Rect(origin.x - size / 4, origin.y - 3 * size / 2, picture.cols, 9 * size / 4) &
                        cv::Rect({}, picture.size());
  if (area.empty()) return;
  const auto surface =
      owned(cairo_image_surface_create(CAIRO_FORMAT_A8, area.width, area.height), cairo_surface_destroy);
  const auto canvas = owned(cairo_create(surface.get()), cairo_destroy);
  const auto layout = owned(pango_cairo_create_layout(canvas.get()), g_object_unref);
  const auto font = owned(pango_font_description_from_string("Noto Sans"), pango_font_description_free);
  pango_font_description_set_absolute_size(font.get(), size * PANGO_SCALE);
  pango_layout_set_font_description(layout.get(), font.get());
  pango_layout_set_auto_dir(layout.get(), FALSE);  // or Arabic would start at the right edge
  pango_layout_set_width(layout.get(), (picture.cols - origin.x) * PANGO_SCALE);
  pango_layout_set_ellipsize(layout.get(), PANGO_ELLIPSIZE_END);
  pango_layout_set_single_paragraph_mode(layout.get(), TRUE);
  pango_layout_set_text(layout.get(), owned(g_utf8_make_valid(printable(text).c_str(), -1), g_free).get(),
                        -1);
  cairo_move_to(canvas.get(), origin.x - area.x, origin.y - area.y);
  pango_cairo_show_layout_line(canvas.get(), pango_layout_get_line_readonly(layout.get(), 0));
  cairo_surface_flush(surface.get());

  const cv::Mat cover(area.size(), CV_8U, cairo_image_surface_get_data(surface.get()),
                      cairo_image_surface_get_stride(surface.get()));
  const cv::Vec3d ink(colour.val);
  for (int y = 0; y < area.height; ++y) {
    for (int x = 0; x < area.width; ++x) {
      const double share = cover.at<uint8_t>(y, x) / 255.0;
      auto& pixel = picture.at<cv::Vec3b>(area.y + y, area.x + x);
      if (share > 0) pixel = cv::Vec3d(pixel) * (1 - share) + ink * share;
    }
  }
}

}  // namespace evact
