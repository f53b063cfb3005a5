#pragma once

#include "evact/discovery/discover.h"

namespace evact {

/// A JPEG with a band for each group, in which each of its most typical videos is a strip of frames.
std::string draw_contact_sheet(const Discovery& discovery, const ClipLoader& loader);

}  // namespace evact
