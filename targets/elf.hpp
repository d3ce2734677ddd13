#pragma once
// ELF files and archives, whoever's code is in them. What is returned points into the bytes that were given.

#include <map>

#include "model/text.hpp"

namespace regblame::targets {

using Sections = std::map<std::string, std::string_view>;

/// Empty if the bytes are no ELF file.
Sections sections_of(std::string_view file);

/// By its name: a file with device code and no host code around it.
inline bool is_lone_device_code(std::string_view path) {
  return path.ends_with(".cubin") || path.ends_with(".hsaco");
}

/// The members of an archive, or the file itself if it is not one.
std::vector<std::string_view> objects_in(std::string_view file);

/// The files that a thin archive names, from the directory that it lies in. Empty for any other file.
Strings thin_members(std::string_view archive);

}  // namespace regblame::targets
