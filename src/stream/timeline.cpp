#include "evact/stream/timeline.h"

#include <variant>

#include "evact/core/conveyor.h"

namespace evact {

void label_timeline(StreamModel& model, const Video& video,
                    const std::function<void(const Decision&)>& on_decision,
                    const std::function<void(const Event&)>& on_event) {
  // A sample, or the time of a gap.
  Conveyor<std::variant<Sample, double>> footage(16, [&](const auto& put) {
    const Config& config = model.model.config;
    sample_video(video, config.input, config.open_set_views, std::max(1, model.threads / 2), {put, put});
  });
  Labeller labeller(model);
  EventTracker events(on_event);
  const auto report = [&](const Decision& decision) {
    on_decision(decision);
    events.observe(decision);
  };
  while (const auto item = footage.next()) {
    if (const auto* sample = std::get_if<Sample>(&*item)) {
      labeller.add(*sample);
      if (labeller.windows_due() > 0) report(labeller.decide());
    } else {
      if (const auto tail = labeller.finish(std::get<double>(*item), true)) report(*tail);
      events.lose_signal(std::get<double>(*item));
    }
  }
}

}  // namespace evact
