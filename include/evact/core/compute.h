#pragma once

namespace evact {

/// The arithmetic of the convolutions. The classifier and the evidence are always fp32 or better.
enum class Precision { fp32, bf16 };

struct Compute {
  Precision precision = Precision::fp32;
  int threads = 1;
};

}  // namespace evact
