#include "evact/core/error.h"

namespace evact {

// Out of line, so that the formatting machinery is compiled once and not at every throw.
Error::Error(std::format_args args, std::string_view message) : runtime_error(std::vformat(message, args)) {}

}  // namespace evact
