#pragma once

namespace evact {

/// The arithmetic of the convolutions. The classifier and the evidence are always fp32 or better.
enum class Precision { fp32, bf16, int8 };

/// The engine runs on the CPU whatever this says; see docs/gpu.md.
enum class Device { cpu, cuda };

struct Compute {
  Precision precision = Precision::fp32;
  int threads = 1;
  Device device = Device::cpu;
};

}  // namespace evact
