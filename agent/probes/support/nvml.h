#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace regatta {

// NVIDIA's management library, loaded at run time. Only what the probe uses of its interface is declared
// here, so the build needs nothing of NVIDIA's. tests/parity/test_nvml.py checks it against NVIDIA's header.
class Nvml {
 public:
  using Handle = void*;
  using EventSet = void*;

  enum Status : std::uint8_t {
    kSuccess = 0,
    kNotSupported = 3,
    kNoPermission = 4,
    kNotFound = 6,
    kNoDriver = 9,
    kNoFunction = 13,
    kLostGpu = 15,
    kNeedsReset = 16,
    kVersionMismatch = 18,
  };

  // Hardware slowdown, the two thermal slowdowns and the power brake. The other bits include plain idleness.
  static constexpr unsigned long long kThrottleBits = 0x8 | 0x20 | 0x40 | 0x80;
  static constexpr unsigned long long kPowerCapBit = 0x4;
  static constexpr int kCoreSensor = 0;
  static constexpr int kSmClock = 1;
  static constexpr int kCorrected = 0;
  static constexpr int kUncorrected = 1;
  static constexpr int kSinceDriverLoad = 0;
  static constexpr unsigned kMostLinks = 18;
  static constexpr int kLinkErrorCounters = 4;  // Replays, recoveries and two kinds of CRC error.
  static constexpr unsigned long long kXidEvent = 0x8;

  struct Event {
    Handle device;
    unsigned long long type, data;
    unsigned gpu_instance, compute_instance;
  };

  struct Memory {
    unsigned long long total, free, used;
  };

  struct MemoryV2 {
    unsigned version = sizeof(MemoryV2) | (2U << 24U);
    unsigned long long total, reserved, free, used;
  };

  struct Utilization {
    unsigned gpu, memory;
  };

  // One question to nvmlDeviceGetFieldValues, and its answer.
  struct Field {
    static constexpr unsigned kInstantPower = 186;    // In milliwatts.
    static constexpr unsigned kRecoveryAction = 230;  // Zero if the card needs none.
    static constexpr int kUnsignedType = 1;

    unsigned id, scope;
    long long timestamp, latency;
    int type, status;
    alignas(double) unsigned value;  // The first bytes of a union of eight.
  };

  struct Process {
    unsigned pid;
    unsigned long long memory;  // All ones if it is unknown, as it always is under WSL2.
    unsigned gpu_instance, compute_instance;
  };

  // Returns whether the machine has the library. It is never unloaded, since a call may be stuck in it.
  bool Load(const std::filesystem::path& root);

  // Each function is looked up by itself, so one that an old driver lacks costs only its own metric.
  template <typename... Args>
  int Call(const char* function, Args... args) {
    void* address = Find(function);
    if (address == nullptr) return kNoFunction;
    return reinterpret_cast<int (*)(Args...)>(address)(args...);
  }

  // For the functions that fill a buffer. Empty on failure.
  template <typename... Args>
  std::string Text(const char* function, Args... args) {
    constexpr unsigned kSize = 96;
    std::string text(kSize + 1, '\0');
    if (Call(function, args..., text.data(), kSize) != kSuccess) return "";
    return text.substr(0, text.find('\0'));
  }

  static std::string Explain(int status);

 private:
  void* Find(const char* function);

  void* library_ = nullptr;
  std::map<std::string_view, void*> functions_;
};

}  // namespace regatta
