#pragma once

namespace evact::cli {

/// Reads the arguments, runs their command and gives the exit status. Throws on any failure.
int run_command_line(int argc, char** argv);

}  // namespace evact::cli
