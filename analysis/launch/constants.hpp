#pragma once
// What a name means at a place in a unit, where the source fixes that.

#include "analysis/launch/body.hpp"

namespace regblame::analysis {

class Constants {
 public:
  Constants(const UnitSources& unit, const Preprocessor& preprocessor) : unit_(unit), preprocessor_(preprocessor) {}

  const Body& body_of(const SourceFile& file, const Outlined& definition);

  /// `bound` are template parameters whose values are known.
  Names names_at(const Body& body, std::size_t place, const std::map<std::string, Extent>& bound);

 private:
  using Value = std::optional<Extent>;
  using Bound = std::map<std::string, Extent>;

  std::vector<const Body*> definitions_of(const std::string& name);
  Value value_at(const Body& body, std::size_t place, const std::string& name, const Bound& bound);
  Value value_of(const Body& body, const std::vector<Body::Variable>& variables, std::size_t place, const Bound& bound);
  Value global(const std::string& name);
  Value member(const Body& type, const std::string& name);
  std::string type_at(const Body& body, std::size_t place, const std::string& name);
  bool may_be_written(const Body& body, const Body::Variable& variable);
  bool is_only_read(const Body& body, std::size_t at);
  bool is_passed_by_value(const Body& body, std::size_t at);

  const UnitSources& unit_;
  const Preprocessor& preprocessor_;
  std::map<const Outlined*, Body> bodies_;
  std::map<std::pair<const Body*, std::size_t>, bool> may_be_written_;  ///< by the place of the declaration
  std::size_t depth_ = 0;
  std::size_t work_ = 0;
};

}  // namespace regblame::analysis
