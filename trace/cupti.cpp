#include "trace/cupti.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <sstream>
#include <stdexcept>

namespace regblame::trace {
namespace {

// CUPTI's results.
constexpr int limit_reached = 12;
constexpr int second_subscriber = 39;

/// Null if there is none.
template <class Function>
Function* find(void* library, const char* name) {
  return library != nullptr ? reinterpret_cast<Function*>(::dlsym(library, name)) : nullptr;
}

template <class Function>
Function* needed(void* library, const char* name) {
  Function* const function = find<Function>(library, name);
  if (function == nullptr) throw std::runtime_error(std::string("this CUPTI has no ") + name);
  return function;
}

/// The program's own comes first: two in one process would not agree.
void* open_cupti() {
  if (const char* const chosen = std::getenv("REGBLAME_CUPTI"); chosen != nullptr && *chosen != '\0')
    return ::dlopen(chosen, RTLD_NOW);
  const std::vector<std::string> names{"libcupti.so.13", "libcupti.so.12", "libcupti.so"};
  for (const std::string& name : names) {
    if (void* const loaded = ::dlopen(name.c_str(), RTLD_NOW | RTLD_NOLOAD)) return loaded;
  }
  const char* const listed = std::getenv("REGBLAME_CUPTI_FOLDERS");
  std::istringstream directories(std::string(listed != nullptr ? listed : "") + "::");
  for (std::string directory; std::getline(directories, directory, ':');) {
    if (!directory.empty()) directory += '/';
    for (const std::string& name : names) {
      if (void* const library = ::dlopen((directory + name).c_str(), RTLD_NOW)) return library;
    }
  }
  return nullptr;
}

void check(void* library, int result) {
  if (result == 0) return;
  if (result == limit_reached || result == second_subscriber)
    throw std::runtime_error("another profiler is attached to the program; run without it");
  const char* text = "an unknown error";
  needed<int(int, const char**)>(library, "cuptiGetResultString")(result, &text);
  throw std::runtime_error(std::string("CUPTI refuses with ") + text +
                           "; set REGBLAME_CUPTI to a libcupti.so that suits this driver");
}

void ignore_call(void*, int, std::uint32_t, const void*) {}

}  // namespace

void Cupti::start(BufferWanted wanted, BufferFilled filled) {
  constexpr std::uint32_t first_unknown_version = 140'000;
  void* const library = open_cupti();
  if (library == nullptr)
    throw std::runtime_error(
        "CUPTI was not found; install the toolkit's cuda-cupti package, or set REGBLAME_CUPTI to a libcupti.so");
  std::uint32_t version = 0;
  check(library, needed<int(std::uint32_t*)>(library, "cuptiGetVersion")(&version));
  if (version >= first_unknown_version) throw std::runtime_error("this CUPTI is newer than regblame; upgrade regblame");
  next_ = needed<int(std::uint8_t*, std::size_t, const KernelRecord**)>(library, "cuptiActivityGetNextRecord");
  flush_ = needed<int(std::uint32_t)>(library, "cuptiActivityFlushAll");
  dropped_ = needed<int(void*, std::uint32_t, std::size_t*)>(library, "cuptiActivityGetNumDroppedRecords");

  subscribe_ = needed<int(void**, decltype(&ignore_call), void*)>(library, "cuptiSubscribe");
  unsubscribe_ = needed<int(void*)>(library, "cuptiUnsubscribe");
  if (has_other_subscriber()) check(library, second_subscriber);
  check(library, needed<int(BufferWanted, BufferFilled)>(library, "cuptiActivityRegisterCallbacks")(wanted, filled));
  check(library, needed<int(int)>(library, "cuptiActivityEnable")(concurrent_kernel_kind));
}

const KernelRecord* Cupti::next(std::uint8_t* buffer, std::size_t filled, const KernelRecord* record) const {
  return next_(buffer, filled, &record) == 0 ? record : nullptr;
}

bool Cupti::has_other_subscriber() const {
  void* own = nullptr;
  const int result = subscribe_(&own, ignore_call, nullptr);
  if (result == 0) unsubscribe_(own);
  return result == limit_reached || result == second_subscriber;
}

std::size_t Cupti::take_dropped() const {
  std::size_t count = 0;
  return dropped_(nullptr, 0, &count) == 0 ? count : 0;
}

std::vector<Gpu> visible_gpus() {
  constexpr int major_attribute = 75;
  constexpr int minor_attribute = 76;
  static void* const driver = ::dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  const auto get_count = find<int(int*)>(driver, "cuDeviceGetCount");
  const auto get_name = find<int(char*, int, int)>(driver, "cuDeviceGetName");
  const auto get_attribute = find<int(int*, int, int)>(driver, "cuDeviceGetAttribute");
  int count = 0;
  if (get_count == nullptr || get_name == nullptr || get_attribute == nullptr || get_count(&count) != 0) return {};
  std::vector<Gpu> gpus;
  for (int device = 0; device < count; ++device) {
    char name[256] = {};
    int major = 0;
    int minor = 0;
    if (get_name(name, sizeof name - 1, device) != 0 || get_attribute(&major, major_attribute, device) != 0 ||
        get_attribute(&minor, minor_attribute, device) != 0)
      return {};
    gpus.push_back({name, 10 * major + minor});
  }
  return gpus;
}

}  // namespace regblame::trace
