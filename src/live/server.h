#pragma once

#include <memory>

#include "board.h"

namespace evact {

/// Serves the board over HTTP while it lives; docs/live.md lists the paths.
class Server {
 public:
  /// `address` is "PORT" or "HOST:PORT". Port 0 takes any that is free.
  Server(const std::string& address, Board& board);
  ~Server();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace evact
