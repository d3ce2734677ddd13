#pragma once
// A unit's own files as the host compiler sees them. The toolkit's and the system's headers are not read, so a
// condition or a macro that may depend on them is uncertain.

#include <memory>
#include <unordered_map>

#include "analysis/launch/expression.hpp"
#include "analysis/launch/source_file.hpp"

namespace regblame::analysis {

struct UnitSources {
  std::string source;
  std::map<std::string, std::shared_ptr<const SourceFile>> files;  ///< by path
  Strings flags{};
  bool is_whole = true;  ///< false if a header that it read is not among the files, the system's aside
};

/// Takes the place of a macro whose value is not certain. No expression with it has a value.
inline constexpr const char* uncertain_token = "@";

struct Expanded {
  Strings tokens;
  /// For each token: 0 if it is surely compiled, and else a number for the branch of the #if that it is in.
  std::vector<std::size_t> branches;
  bool is_whole = true;  ///< false if its macros grew past the limit, or one of them is uncertain and may hold a launch
};

class Preprocessor {
 public:
  explicit Preprocessor(const UnitSources& unit);

  /// With no directive and no macro in it, and without what is not compiled.
  Expanded expand(const SourceFile& file, TokenRange range) const;

  /// Those whose text holds one of `words`, a launch, a pasted name, or another such macro.
  std::set<std::string, std::less<>> macros_leading_to(const std::set<std::string, std::less<>>& words) const;
  /// Files without a guard that were included more than once.
  const std::set<const SourceFile*>& repeated() const { return repeated_; }

 private:
  enum class Truth { no, perhaps, yes };

  struct Macro {
    std::size_t since = 0;  ///< directives are numbered in the order in which they are read
    Truth is_defined = Truth::no;
    bool is_ambiguous = false;
    std::optional<Strings> parameters{};
    Strings body{};
  };

  /// From one directive of a file to the next.
  struct Region {
    std::size_t first_token = 0;
    Truth state = Truth::no;
    std::size_t moment = 0;
    std::size_t branch = 0;
  };

  class Expander;

  void read_all(const Strings& first);
  void take_flag(const std::string& flag);
  void read(const std::string& path, Truth state, int depth);
  void include(const std::string& from, std::span<const Token> line, Truth state, int depth);
  void define(std::span<const Token> line, Truth state, bool may_have_lost);
  void set(const std::string& name, Macro macro, Truth state);
  Truth is_defined(const std::string& name) const;
  bool takes_default(const SourceFile& file, std::size_t directive) const;
  Truth condition(std::span<const Token> line) const;
  const Macro* macro_at(const std::string& name, std::size_t moment) const;
  const Region& region_at(const SourceFile& file, std::size_t token) const;

  const UnitSources& unit_;
  std::multimap<std::string_view, const std::string*> paths_by_name_;
  std::unordered_map<std::string, std::vector<Macro>> macros_;
  std::map<const SourceFile*, std::vector<Region>> regions_;
  std::set<const SourceFile*> repeated_;
  std::size_t moment_ = 0;
  bool has_unread_library_ = false;
};

}  // namespace regblame::analysis
