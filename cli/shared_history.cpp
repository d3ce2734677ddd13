#include "cli/shared_history.hpp"

#include <fmt/core.h>

#include "analysis/exchange/exchange.hpp"

namespace regblame::cli {
namespace {

constexpr const char* shared_ref = "refs/regblame/history";

}  // namespace

SharedHistory::SharedHistory(const system::Git& git, const std::string& remote)
    : git_(git), remote_(remote.empty() ? "origin" : remote) {
  if (remote_.starts_with('-')) throw std::runtime_error(fmt::format("'{}' is not a remote", remote_));
}

bool SharedHistory::fetch() {
  tip_.clear();
  if (git_.output({"ls-remote", remote_, shared_ref}).empty()) return false;
  const std::string local = "refs/regblame/fetched/" + to_hex(digest_of(remote_)).substr(0, 12);
  git_.output({"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc",
               "--no-filter", remote_, fmt::format("+{}:{}", shared_ref, local)});
  tip_ = git_.commit(local);
  fetch_missing_files();
  return true;
}

/// An earlier fetch into a partial clone may have left files out, and git would then ask for them one at a time.
void SharedHistory::fetch_missing_files() const {
  std::string missing;
  for (const std::string& line :
       split(git_.output({"rev-list", "--objects", "--no-walk", "--missing=print", tip_}), "\n")) {
    if (line.starts_with('?')) missing += line.substr(1) + "\n";
  }
  if (missing.empty()) return;
  git_.attempt({"-c", "fetch.negotiationAlgorithm=noop", "fetch", "--quiet", "--no-tags", "--no-write-fetch-head",
                "--no-recurse-submodules", "--no-auto-gc", "--filter=blob:none", "--stdin", remote_},
               missing);
}

std::map<std::string, std::vector<Digest>> SharedHistory::catalogue() const {
  std::map<std::string, std::vector<Digest>> found;
  if (tip_.empty()) return found;
  std::string wanted;
  for (const std::string& row : split(git_.output({"ls-tree", "--full-tree", tip_}), "\n")) {
    const Strings words = split(row, " \t");  // mode, type, id, name
    if (words.size() == 4 && words[3].ends_with(".ids")) wanted += words[2] + " " + words[3] + "\n";
  }
  std::vector<Digest>* current = nullptr;
  for (const std::string& line : split(git_.output({"cat-file", "--batch=%(rest)"}, wanted), "\n")) {
    if (line.ends_with(".ids")) current = &found[line.substr(0, line.size() - 4)];
    if (const auto identity = digest_from_hex(line); identity && current != nullptr) current->push_back(*identity);
  }
  return found;
}

std::string SharedHistory::read(const std::string& name) const {
  const std::string object = tip_ + ":" + name + ".jsonl";
  if (to_integer(git_.line({"cat-file", "-s", object})) > static_cast<std::int64_t>(analysis::largest_export)) {
    throw std::runtime_error(name + ".jsonl on the remote is larger than the limit of 200 MiB");
  }
  return git_.output({"cat-file", "blob", object});
}

std::string SharedHistory::push(const analysis::Export& addition) const {
  std::string identities;
  for (const Digest& identity : addition.identities) identities += to_hex(identity) + "\n";
  const std::string name = to_hex(digest_of(addition.text));
  std::string entries = tip_.empty() ? "" : git_.output({"ls-tree", "--full-tree", tip_});
  for (const auto& [suffix, text] :
       {std::pair<const char*, const std::string&>(".ids", identities), {".jsonl", addition.text}}) {
    entries += fmt::format("100644 blob {}\t{}{}\n", git_.line({"hash-object", "-w", "--stdin"}, text), name, suffix);
  }
  Strings words{"commit-tree", "--no-gpg-sign", "-m", "Add " + count_of(addition.measurements, "measurement"),
                git_.line({"mktree"}, entries)};
  if (!tip_.empty()) words.insert(words.end(), {"-p", tip_});
  // A CI job seldom has an identity.
  const system::Outcome made = git_.attempt(words, "",
                                            {{"GIT_AUTHOR_NAME", "regblame"},
                                             {"GIT_AUTHOR_EMAIL", "regblame@localhost"},
                                             {"GIT_COMMITTER_NAME", "regblame"},
                                             {"GIT_COMMITTER_EMAIL", "regblame@localhost"}});
  if (made.status != 0) throw std::runtime_error("git commit-tree failed: " + made.err);
  const system::Outcome pushed =
      git_.attempt({"push", "--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no", remote_,
                    fmt::format("{}:{}", trim(made.out), shared_ref)});
  return pushed.status == 0 ? "" : "git push failed: " + pushed.err;
}

}  // namespace regblame::cli
