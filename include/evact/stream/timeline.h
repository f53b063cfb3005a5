#pragma once

#include "evact/stream/events.h"
#include "evact/stream/labeller.h"

namespace evact {

/// Labels every window of a video, as fast as it can. Throws UnreadableVideo.
void label_timeline(StreamModel& model, const Video& video,
                    const std::function<void(const Decision&)>& on_decision,
                    const std::function<void(const Event&)>& on_event);

}  // namespace evact
