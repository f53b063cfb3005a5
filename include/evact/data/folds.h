#pragma once

#include <cstdint>
#include <vector>

namespace evact {

struct FoldItem {
  int label = 0;
  int group = 0;
  /// False for an item that every fold must train on.
  bool may_leave = true;
};

constexpr int no_fold = -1;

/// The fold that holds out each item, or no_fold. Groups stay whole, classes spread evenly, and every fold
/// leaves something of every class to train on.
std::vector<int> assign_folds(const std::vector<FoldItem>& items, int folds, uint64_t seed);

}  // namespace evact
