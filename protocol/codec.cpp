#include "protocol/codec.hpp"

#include "protocol/fields.hpp"

namespace regblame::protocol {
namespace {

constexpr int codec_version = 2;

/// Version 1 had no names: a struct was the list of its fields. These are the structs that it stored.
const Layouts& version_1_layouts() {
  static const Layouts layouts{
      {"DeviceFunction", {"symbol", "arch", "frame_bytes", "spill_bytes"}},
      {"Digest", {"high", "low"}},
      {"Folders", {"root", "build_tree", "toolkit"}},
      {"Invocation", {"toolchain", "compiler", "folder", "source", "flags", "environment"}},
      {"Kernel",
       {"symbol",       "arch",           "registers",   "stack_bytes", "spill_store_bytes", "spill_load_bytes",
        "shared_bytes", "constant_bytes", "local_bytes", "barriers",    "frame_bytes",       "callee_spill_bytes",
        "launch_bound", "notes",          "stage",       "source",      "variant",           "toolchain",
        "basis",        "debug"}},
      {"LinkPart", {"record", "functions", "input_digests"}},
      {"Measurement", {"time",     "build",       "source",    "output",      "flags",  "link_flags", "toolchain",
                       "inputs",   "content",     "generated", "build_files", "head",   "origin",     "stage",
                       "imported", "commit_only", "problem",   "kernel_set",  "recipe", "identity"}},
      {"Recipe", {"user", "machine", "folders", "compiles", "link_flags"}},
      {"Record", {"measurement", "kernels", "recipe"}},
  };
  return layouts;
}

}  // namespace

std::string Writer::finish(nlohmann::json value) const {
  nlohmann::json whole = nlohmann::json::object();
  whole["version"] = codec_version;
  whole["layouts"] = layouts_;
  whole["value"] = std::move(value);
  std::string bytes;
  nlohmann::json::to_cbor(whole, bytes);
  return bytes;
}

Reader::Reader(std::string_view bytes) {
  check_cbor(bytes);
  nlohmann::json whole = nlohmann::json::from_cbor(bytes);
  if (!whole.is_object()) {
    layouts_ = version_1_layouts();
    value_ = std::move(whole);
    return;
  }
  if (whole.at("version") != codec_version) throw std::runtime_error("malformed message: it is of a newer regblame");
  whole.at("layouts").get_to(layouts_);
  value_ = std::move(whole.at("value"));
}

void check_cbor(std::string_view bytes) {
  constexpr std::size_t deepest = 32;
  constexpr std::size_t most_items = std::size_t{64} << 20;
  const auto require = [](bool holds) {
    if (!holds) throw std::runtime_error("malformed message: cut short, nested too deeply or of too many parts");
  };
  std::vector<std::uint64_t> awaited{1};
  for (std::size_t items = 0; !awaited.empty(); ++items) {
    require(!bytes.empty() && items < most_items);
    const unsigned major = static_cast<unsigned char>(bytes[0]) >> 5U;
    std::uint64_t argument = static_cast<unsigned char>(bytes[0]) & 31U;
    const std::size_t width = argument < 24 ? 0 : std::size_t{1} << (argument - 24);
    require(major != 6 && argument < 28 && width < bytes.size());  // no tags, no open-ended items
    // Cast to the integer that is expected, one that is out of range would be undefined behaviour.
    if (major == 7 && width > 1) throw std::runtime_error("malformed message: a number is not whole");
    if (width > 0) argument = 0;
    for (std::size_t i = 1; i <= width; ++i) argument = argument << 8U | static_cast<unsigned char>(bytes[i]);
    bytes.remove_prefix(1 + width);
    --awaited.back();
    if (major >= 2 && major <= 5) require(argument <= bytes.size());
    if (major == 2 || major == 3) bytes.remove_prefix(argument);
    if (major == 4 || major == 5) awaited.push_back(major == 5 ? 2 * argument : argument);
    require(awaited.size() <= deepest);
    while (!awaited.empty() && awaited.back() == 0) awaited.pop_back();
  }
}

}  // namespace regblame::protocol
