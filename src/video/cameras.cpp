// A plugin, because libavdevice brings all of libavfilter with it.

extern "C" {
#include <libavdevice/avdevice.h>
}

/// Loading it is all that it takes.
extern "C" const bool evact_plugin = (avdevice_register_all(), true);
