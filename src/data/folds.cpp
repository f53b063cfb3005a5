#include "evact/data/folds.h"

#include <algorithm>
#include <map>
#include <set>

#include "evact/core/random.h"

namespace evact {

std::vector<int> assign_folds(const std::vector<FoldItem>& items, int folds, uint64_t seed) {
  using ClassSizes = std::map<int, int>;
  std::map<int, ClassSizes> groups;
  std::set<int> always_trained;
  for (const FoldItem& item : items) {
    if (item.may_leave) {
      ++groups[item.group][item.label];
    } else {
      always_trained.insert(item.label);
    }
  }

  std::vector<int> ids;
  for (const auto& [id, sizes] : groups) ids.push_back(id);
  std::vector<int> order = Random(seed, "folds").permutation(static_cast<int>(ids.size()));
  for (int& entry : order) entry = ids[entry];
  // Groups that hold many classes are the hardest to place evenly, so they go first.
  std::ranges::stable_sort(order, std::greater{}, [&](int id) { return groups[id].size(); });

  std::vector<ClassSizes> filled(folds);
  std::vector<int> totals(folds);
  std::map<int, int> fold_of;
  for (const int id : order) {
    std::vector<std::pair<int64_t, int>> crowding;
    for (int fold = 0; fold < folds; ++fold) {
      int64_t overlap = 0;
      for (const auto& [label, count] : groups[id]) overlap += int64_t{count} * filled[fold][label];
      crowding.emplace_back(overlap, totals[fold]);
    }
    const auto fold = static_cast<int>(std::ranges::min_element(crowding) - crowding.begin());
    for (const auto& [label, count] : groups[id]) {
      filled[fold][label] += count;
      totals[fold] += count;
    }
    fold_of[id] = fold;
  }

  // A class that lies in one fold alone keeps a group back, or that fold's head would not know it.
  std::map<int, std::set<int>> folds_of_class;
  for (const int id : order) {
    for (const auto& [label, count] : groups[id]) folds_of_class[label].insert(fold_of[id]);
  }
  for (const int id : order) {
    const auto lacks_training = [&](const auto& entry) {
      return folds_of_class[entry.first].size() == 1 && !always_trained.contains(entry.first);
    };
    if (std::ranges::none_of(groups[id], lacks_training)) continue;
    fold_of[id] = no_fold;
    for (const auto& [label, count] : groups[id]) always_trained.insert(label);
  }

  std::vector<int> result;
  result.reserve(items.size());
  for (const FoldItem& item : items) result.push_back(item.may_leave ? fold_of[item.group] : no_fold);
  return result;
}

}  // namespace evact
