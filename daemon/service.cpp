#include "daemon/service.hpp"

#include <unistd.h>

#include "daemon/query/base.hpp"
#include "daemon/query/garbage.hpp"
#include "daemon/query/kernels.hpp"
#include "daemon/query/replays.hpp"
#include "daemon/query/sharing.hpp"
#include "daemon/query/upkeep.hpp"
#include "protocol/codec.hpp"
#include "protocol/framing.hpp"

namespace regblame::daemon {
namespace {

template <auto Answer>
std::string encoded(History& history, const core::Question& question) {
  return core::encode(Answer(history, question));
}

constexpr std::pair<std::string_view, std::string (*)(History&, const core::Question&)> queries[] = {
    {"base", encoded<against_base>},
    {"blame", encoded<blame>},
    {"built", encoded<list_built>},
    {"diff", encoded<diff>},
    {"export", encoded<export_history>},
    {"gc", encoded<collect_garbage>},
    {"identities", encoded<identities>},
    {"import", encoded<import_history>},
    {"gaps", encoded<gaps>},
    {"list", encoded<list_objects>},
    {"log", encoded<log>},
    {"logged", encoded<add_logged>},
    {"overview", encoded<overview>},
    {"replayable", encoded<replayable>},
    {"replayed", encoded<add_replayed>},
    {"show", encoded<show>},
};

}  // namespace

std::string Service::answer_query(const protocol::Query& query) {
  protocol::check_cbor(query.body);
  const auto question = core::decode<core::Question>(query.body);
  if (!question.root.starts_with('/')) throw std::runtime_error("malformed message: no root");
  const std::shared_ptr<Workspace> workspace = workspaces_.at(question.root, query.environment);
  const std::scoped_lock lock(query_mutex_);
  History history(query_store_, workspace, cache_, question.build, query.name == "list" || query.name == "built");
  for (const auto& [name, answer] : queries) {
    if (name == query.name) return answer(history, question);
  }
  throw std::runtime_error("the daemon knows no query named '" + query.name + "'");
}

protocol::Reply Service::answer(const protocol::Request& request) {
  try {
    if (const auto* compile = std::get_if<protocol::Compile>(&request)) return recorder_.answer(*compile);
    if (const auto* query = std::get_if<protocol::Query>(&request)) return protocol::Answer{answer_query(*query)};
    return protocol::Running{::getpid()};
  } catch (const std::exception& error) {
    return protocol::Refusal{error.what()};
  }
}

}  // namespace regblame::daemon
