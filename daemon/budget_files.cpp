#include "daemon/budget_files.hpp"

namespace regblame::daemon {

std::shared_ptr<const analysis::Budget> BudgetFiles::read() {
  const auto text_of = [&](const char* name, std::size_t limit) {
    try {
      if (const auto stamp = system::stamp_of(root_ / name); stamp && !stamp->regular)
        throw std::runtime_error("it is not a regular file");
      return system::read_file_if_present(root_ / name, limit).value_or("");
    } catch (const std::exception& error) {
      throw analysis::FileError(name, error.what());
    }
  };
  std::pair texts(text_of(analysis::config_name, analysis::largest_config),
                  text_of(analysis::lock_name, analysis::largest_lock));
  const std::scoped_lock lock(mutex_);
  if (!budget_ || texts != budget_texts_) {
    budget_ = std::make_shared<const analysis::Budget>(
        analysis::Budget{analysis::parse_config(texts.first), analysis::parse_lock(texts.second),
                         [root = root_](const std::string& path) { return system::read_regular_file(root / path); }});
    budget_texts_ = std::move(texts);
  }
  return budget_;
}

}  // namespace regblame::daemon
