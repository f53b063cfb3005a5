#pragma once

#include "board.h"
#include "evact/live/live.h"
#include "inbox.h"

namespace evact {

/// Reads one source until it ends or is stopped, and connects again whenever a camera or server is lost.
/// It throws only if the source has never given a frame, and trying again cannot help.
void capture(const LiveRequest& request, size_t source, Channel& channel, Inbox& inbox,
             const std::stop_token& stop);

}  // namespace evact
