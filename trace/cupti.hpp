#pragma once
// The little of CUPTI and of the driver that is used, found at run time. So regblame builds with no CUPTI, and one
// library serves every toolkit.

#include <cstdint>
#include <string>
#include <vector>

namespace regblame::trace {

inline constexpr int concurrent_kernel_kind = 10;

/// The start of a kernel's record. Toolkits 11 to 13 add fields only after these; a test holds it against the header.
struct KernelRecord {
  std::int32_t kind;
  std::uint8_t cache_settings[2];
  std::uint16_t registers;
  std::int32_t global_cache_settings[2];
  std::uint64_t start;
  std::uint64_t end;
  std::uint64_t completed;
  std::uint32_t device;
  std::uint32_t context;
  std::uint32_t stream;
  std::int32_t grid[3];
  std::int32_t block[3];
  std::int32_t static_shared_bytes;
  std::int32_t dynamic_shared_bytes;
  std::uint32_t local_bytes[2];
  std::uint32_t correlation;
  std::int64_t grid_id;
  const char* name;
};

using BufferWanted = void (*)(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records);
using BufferFilled = void (*)(void* context, std::uint32_t stream, std::uint8_t* buffer, std::size_t size,
                              std::size_t filled);

class Cupti {
 public:
  /// Has every kernel recorded from now on. Throws std::runtime_error, with words for the user, if it cannot.
  void start(BufferWanted wanted, BufferFilled filled);

  /// Null after the last. `record` is null for the first.
  const KernelRecord* next(std::uint8_t* buffer, std::size_t filled, const KernelRecord* record) const;
  /// With `all`, also the records of kernels that have not ended.
  void flush(bool all) const { flush_(all ? 1 : 0); }
  std::size_t take_dropped() const;
  /// There can be one. Ours only asks whether there is another, and leaves the place free for the program.
  bool has_other_subscriber() const;

 private:
  int (*next_)(std::uint8_t*, std::size_t, const KernelRecord**) = nullptr;
  int (*subscribe_)(void**, void (*)(void*, int, std::uint32_t, const void*), void*) = nullptr;
  int (*unsubscribe_)(void*) = nullptr;
  int (*flush_)(std::uint32_t) = nullptr;
  int (*dropped_)(void*, std::uint32_t, std::size_t*) = nullptr;
};

struct Gpu {
  std::string name;
  int capability = 0;  ///< 90 for 9.0
};

/// By their numbers. Empty until the driver has started.
std::vector<Gpu> visible_gpus();

}  // namespace regblame::trace
