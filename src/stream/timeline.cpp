#include "evact/stream/timeline.h"

namespace evact {

void label_timeline(StreamModel& model, const Video& video, int threads,
                    const std::function<void(const Decision&)>& on_decision,
                    const std::function<void(const Event&)>& on_event) {
  Labeller labeller(model);
  EventTracker events(on_event);
  const auto report = [&](const Decision& decision) {
    on_decision(decision);
    events.observe(decision);
  };
  const Config& config = model.model.config;
  sample_video(video, config.input, config.open_set_views, threads,
               {.on_sample =
                    [&](const Sample& sample) {
                      labeller.add(sample);
                      if (labeller.windows_due() > 0) report(labeller.decide());
                    },
                .on_gap =
                    [&](double end) {
                      if (const auto tail = labeller.finish(end, true)) report(*tail);
                      events.lose_signal(end);
                    }});
}

}  // namespace evact
