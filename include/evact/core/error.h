#pragma once

#include <format>
#include <stdexcept>

namespace evact {

/// A failure that the user can act on. The message is one line: the input, the cause, the remedy.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(std::format_string<Args...> message, Args&&... args)
      : Error(std::make_format_args(args...), message.get()) {}

 private:
  Error(std::format_args args, std::string_view message);
};

/// The command line itself is wrong; the program exits with status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace evact
