#pragma once
// The sources of the model's histories, and what they compile to. The stand-in compiler and the truth both use this.
//
//   use FILE            reads that header
//   set NAME NUMBER     as -DNAME=NUMBER does
//   gpu KERNEL TERM...  needs the sum of its numbers and names; each one over 40 is four bytes of spills

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace regblame::model {

using Macros = std::map<std::string, int>;

struct Compiled {
  std::map<std::string, int> spills;  ///< by kernel
  std::vector<std::string> texts;     ///< of the source and each header, as they were read
};

Compiled compile(const std::string& source, Macros macros,
                 const std::function<std::string(const std::string& header)>& read);

}  // namespace regblame::model
