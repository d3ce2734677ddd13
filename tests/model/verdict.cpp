#include "tests/model/verdict.hpp"

#include <algorithm>

#include "analysis/occupancy.hpp"

namespace regblame::model_test {
namespace {

/// On sm_80, of at most 64. None if the kernel cannot launch.
int resident_warps(const Usage& usage) {
  const int registers_per_warp = (usage.registers + 7) / 8 * 256;
  const int warps_by_registers = 4 * (16384 / registers_per_warp);  // each quarter of an SM has its own registers
  const int warps_per_block = (usage.threads + 31) / 32;
  const int blocks = std::min(std::min(warps_by_registers, 64) / warps_per_block, 32);
  return blocks * warps_per_block;
}

bool is_worse(LossKind kind, const Usage& after, const Usage& before) {
  if (kind == LossKind::spills) return after.spills > before.spills;
  const bool launches = resident_warps(after) > 0;
  return launches == (kind == LossKind::occupancy) && resident_warps(after) < resident_warps(before);
}

bool is_lost(LossKind kind, const std::string& kernel, const Usage& usage, const TrueBuild& base) {
  if (base.kernels.contains(kernel)) return is_worse(kind, usage, base.kernels.at(kernel));
  if (kind == LossKind::spills) return usage.spills > 0;
  return kind == LossKind::launch && resident_warps(usage) == 0;
}

/// The kernels of the head of which it is a matter of opinion which kernel of the base they are.
std::set<std::string> of_unclear_identity(const TrueBuild& base, const TrueBuild& head) {
  const auto is_gone = [&](const auto& entry) { return !head.kernels.contains(entry.first); };
  const bool some_went = !base.twins.empty() || std::ranges::any_of(base.kernels, is_gone);
  std::set<std::string> unclear = head.twins;
  for (const auto& [kernel, usage] : head.kernels) {
    if (some_went && !base.kernels.contains(kernel)) unclear.insert(kernel);
  }
  return unclear;
}

Strings entries_for(const std::string& kernel, const std::string& lock) {
  Strings entries;
  for (const std::string& entry : split(replace_all(lock, "[[allow]]", "\f"), "\f")) {
    if (contains(entry, kernel)) entries.emplace_back(trim(entry));
  }
  return entries;
}

}  // namespace

std::vector<TrueLoss> losses_between(const Sides& sides, bool is_strict) {
  std::vector<TrueLoss> losses;
  const std::set<std::string> unclear = of_unclear_identity(sides.base, sides.head);
  for (const std::string& kernel : unclear)
    losses.push_back({.kernel = kernel, .kind = LossKind::identity, .severity = Severity::open});
  for (const auto& [kernel, usage] : sides.head.kernels) {
    for (const LossKind kind : {LossKind::spills, LossKind::occupancy, LossKind::launch}) {
      if (unclear.contains(kernel) || !is_lost(kind, kernel, usage, sides.base)) continue;
      TrueLoss loss{.kernel = kernel, .kind = kind};
      const bool is_by_toolkit = !is_lost(kind, kernel, usage, sides.base_by_head_toolkit);
      if (&sides.base != &sides.base_by_head_toolkit) loss.remark = "edit and toolkit";
      if (is_by_toolkit) loss.remark = "toolkit alone";
      if (sides.head.is_debug) loss.remark = "-G";
      if (is_by_toolkit || sides.head.is_debug) {
        if (is_strict) {
          loss.remark += " under strict";
        } else {
          loss.severity = Severity::none;
        }
      }
      losses.push_back(std::move(loss));
    }
  }
  return losses;
}

std::string describe(const TrueLoss& loss) {
  static const std::map<LossKind, std::string> names{{LossKind::spills, "spills"},
                                                     {LossKind::occupancy, "occupancy"},
                                                     {LossKind::launch, "cannot launch"},
                                                     {LossKind::identity, "unclear identity"}};
  return names.at(loss.kind) + (loss.remark.empty() ? "" : ", " + loss.remark);
}

void Acceptances::remember(const std::string& lock, const TrueBuild& head, const std::vector<TrueLoss>& losses) {
  std::map<std::string, Accepted> accepted;
  for (const TrueLoss& loss : losses) {
    if (loss.severity != Severity::error) continue;
    for (const std::string& entry : entries_for(loss.kernel, lock)) {
      accepted[entry].usage = head.kernels.at(loss.kernel);
      accepted[entry].kinds.insert(loss.kind);
    }
  }
  accepted.merge(entries_);
  entries_ = std::move(accepted);
}

void Acceptances::apply(TrueLoss& loss, const Usage& usage, const std::string& lock,
                        const std::string& base_lock) const {
  if (loss.severity != Severity::error) return;
  const Strings in_base = entries_for(loss.kernel, base_lock);
  for (const std::string& entry : entries_for(loss.kernel, lock)) {
    const auto known = entries_.find(entry);
    if (std::ranges::count(in_base, entry) > 0) {
      loss.remark = "stale allowance";
    } else if (known != entries_.end() && is_worse(loss.kind, usage, known->second.usage)) {
      loss.remark = "beyond its allowance";
    } else {
      // Where the base has another entry for the kernel, a part of that may have been carried into this one.
      const bool is_plain = known != entries_.end() && known->second.kinds.contains(loss.kind) && in_base.empty() &&
                            (loss.kind == LossKind::spills || known->second.usage.threads == usage.threads);
      loss.severity = is_plain ? Severity::none : Severity::open;
      loss.remark = "allowed";
      return;
    }
  }
}

}  // namespace regblame::model_test
