#pragma once

#include "evact/training/train.h"

namespace evact {

/// Checks the classes and every video, and settles which videos train and which validate.
Split prepare_data(TrainRequest request, const ClipLoader& loader, std::vector<Unreadable>& unreadable);

/// The readable ones, if any were given.
Dataset prepare_negatives(std::optional<Dataset> negatives, const ClipLoader& loader, int threads,
                          std::vector<Unreadable>& unreadable);

}  // namespace evact
