#include "replay/compile_pool.hpp"

namespace regblame::replay {

std::shared_ptr<Scratch> CompilePool::borrow() {
  const std::scoped_lock lock(mutex_);
  if (free_.empty()) {
    scratches_.emplace_back(project_root_);
    free_.insert(scratches_.size() - 1);
  }
  const std::size_t number = free_.extract(free_.begin()).value();
  const auto give_back = [this, number](Scratch*) {
    const std::scoped_lock later(mutex_);
    free_.insert(number);
  };
  return {&scratches_[number], give_back};
}

void CompilePool::count_compile(const std::string& what) {
  const std::scoped_lock lock(mutex_);
  if (compiles_ == limit_.most) throw OutOfCompiles();
  limit_.announce(++compiles_, what);
}

}  // namespace regblame::replay
