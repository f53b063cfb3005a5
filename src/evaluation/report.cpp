#include "report.h"

#include <algorithm>
#include <format>

#include <inja/inja.hpp>

#include "charts.h"
#include "evact/core/json.h"
#include "evact/core/text.h"
#include "evact/data/pictures.h"

namespace evact {
namespace {

using nlohmann::json;

constexpr std::string_view page =
#include "embedded/report.html.inc"
    ;
constexpr std::string_view script =
#include "embedded/report.js.inc"
    ;

constexpr size_t errors_shown = 6;

/// What the script needs: for each video its true class, its best guess and its uncertainty.
std::string script_data(const Rows& known, const Rows& unknown, const std::vector<std::string>& classes,
                        double threshold) {
  ClassIndex trained(classes);
  ClassIndex unseen;
  json rows;
  for (const Score* row : known)
    rows.push_back({trained.add(row->label), trained.add(row->predicted), row->uncertainty});
  for (const Score* row : unknown)
    rows.push_back(
        {std::ssize(classes) + unseen.add(row->label), trained.add(row->predicted), row->uncertainty});
  std::string text;
  // Only this character could end the element early.
  for (const char letter : json_text(json{{"classes", classes},
                                          {"unknownClasses", unseen.names()},
                                          {"rows", rows},
                                          {"threshold", threshold}})) {
    text += letter == '<' ? std::string(R"(\u003c)") : std::string(1, letter);
  }
  return text;
}

json worst_errors(Rows known, Rows unknown, double threshold, const std::map<std::string, Video>& videos,
                  const ClipLoader& loader) {
  const auto gallery = [&](const char* title, const Rows& rows,
                           const std::function<bool(const Score&)>& is_error) {
    json shown = json::array();
    for (const Score* row : rows) {
      if (shown.size() == errors_shown || !is_error(*row)) continue;
      const Video& video = videos.at(row->video);
      shown.push_back(
          {{"picture", base64(encode_picture(filmstrip(loader, video, 3, {128, 96}), ".jpg"))},
           {"video", video.name().substr(video.path.string().size() - video.path.filename().string().size())},
           {"label", row->label},
           {"predicted", row->predicted},
           {"uncertainty", row->uncertainty}});
    }
    return json{{"title", title}, {"videos", shown}};
  };
  const auto accepted = [&](const Score& score) { return score.uncertainty <= threshold; };
  for (Rows* rows : {&known, &unknown}) std::ranges::stable_sort(*rows, {}, &Score::uncertainty);
  return {gallery("Unknown videos that it is surest of", unknown, accepted),
          gallery("Wrong classes that it is surest of", known,
                  [&](const Score& score) { return accepted(score) && !is_correct(score); }),
          gallery("Known videos that it rejects most firmly", {known.rbegin(), known.rend()},
                  std::not_fn(accepted))};
}

}  // namespace

std::string render_report(const std::vector<Score>& scores, const std::vector<std::string>& classes,
                          const nlohmann::ordered_json& metrics, const std::map<std::string, Video>& videos,
                          const ClipLoader& loader) {
  const Rows known = rows_of(scores, Role::known);
  const Rows unknown = rows_of(scores, Role::unknown);
  const double threshold = metrics["threshold"];
  const json data{{"metrics", json(metrics)},
                  {"classes", classes},
                  {"charts", draw_charts(known, unknown, metrics)},
                  {"errors", worst_errors(known, unknown, threshold, videos, loader)}};

  inja::Environment templates;
  templates.set_html_autoescape(true);
  templates.add_callback("percent", 1, [](inja::Arguments& value) {
    return value[0]->is_null() ? "-" : std::format("{:.1f}%", 100 * value[0]->get<double>());
  });
  templates.add_callback("digits", 1, [](inja::Arguments& value) {
    return value[0]->is_null() ? "-" : std::format("{:.4g}", value[0]->get<double>());
  });
  templates.add_callback("interval", 1, [](inja::Arguments& ends) {
    return std::format("{:.1f} to {:.1f}%", 100 * ends[0]->at(0).get<double>(),
                       100 * ends[0]->at(1).get<double>());
  });
  return templates.render(page, data) +
         std::format("<script type=\"application/json\" id=\"scores\">{}</script>\n<script>\n{}</script>\n",
                     script_data(known, unknown, classes, threshold), script);
}

}  // namespace evact
