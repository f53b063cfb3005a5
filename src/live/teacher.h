#pragma once

#include <future>

#include "board.h"
#include "learner.h"

namespace evact {

/// Records examples from the first source when the user asks, and has them learned.
class Teacher {
 public:
  /// `classes` are the model's. With `reads_input`, lines on standard input count as keys or class names.
  Teacher(const Teaching& teaching, const std::vector<std::string>& classes, bool reads_input, Board& board);

  void press(char key);
  /// Call it often. Gives each new model once.
  std::optional<Model> poll();

 private:
  struct Take {
    std::string name;
    /// On the source's timeline.
    double start;
    int64_t signal_losses;
  };

  void read_input();
  void begin(const std::string& name);
  std::string go_on(const Take& take);
  std::string menu(std::string_view separator = ", ") const;

  fs::path folder_;
  FolderLock lock_;
  bool reads_input_;
  Board& board_;
  Channel& channel_;
  /// Of the keys from 1 on.
  std::vector<std::string> names_;
  std::string typed_;
  std::optional<Take> take_;
  Learner learner_;
  std::future<void> saving_;
};

}  // namespace evact
