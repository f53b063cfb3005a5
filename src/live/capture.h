#pragma once

#include "board.h"
#include "evact/live/live.h"
#include "inbox.h"

namespace evact {

/// Reads one source until it ends or is stopped, and connects again whenever a camera or server is lost.
/// It throws for a file or pipe that cannot be read, and if the first try shows a mistake of the user's.
void capture(const LiveRequest& request, size_t source, Channel& channel, Inbox& inbox,
             const std::stop_token& stop);

}  // namespace evact
