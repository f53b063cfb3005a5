#pragma once

#include "evact/training/train.h"

namespace evact {

/// Checks the classes and every video, and settles which videos train and which validate.
Split prepare_data(TrainRequest request, const ClipLoader& loader, std::vector<Unreadable>& unreadable);

/// Checks the negatives, and cuts long ones into pieces.
std::vector<Video> prepare_negatives(TrainRequest request, const ClipLoader& loader,
                                     std::vector<Unreadable>& unreadable);

}  // namespace evact
