#pragma once
// The builds that the database knows by name, and how their directories are related.

#include <limits>

#include "daemon/stores.hpp"

namespace regblame::daemon {

class Builds {
 public:
  explicit Builds(std::shared_ptr<const Contents> contents);

  const std::shared_ptr<const Contents>& contents() const { return contents_; }

  /// As in the contents, but an output outside the project and its build tree goes by its file name, unless two such
  /// files exist. A temporary directory is then no output of its own.
  const analysis::MeasurementList& measurements() const { return measurements_; }

  /// This checkout's first, then this machine's, then imported ones; of each, the latest first.
  Strings names(const std::string& checkout) const;

  /// The throw-away builds that `build` continues: their directories are gone, they ended before it began, and like it
  /// they lay outside the project, or had its name with another random part.
  Strings earlier_directories(const std::string& build, const fs::path& root, QueryStore& query_store) const;

 private:
  struct Build {
    std::int64_t first = std::numeric_limits<std::int64_t>::max();
    std::int64_t last = 0;
    std::map<std::string, std::int64_t> last_by_checkout;  ///< of compiles, not replays or imports
    std::int64_t recipe = 0;
  };

  std::shared_ptr<const Contents> contents_;
  analysis::MeasurementList measurements_;
  std::map<std::string, Build> builds_;
};

}  // namespace regblame::daemon
