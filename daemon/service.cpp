#include "daemon/service.hpp"

#include <unistd.h>

#include "daemon/query/answers.hpp"
#include "output/text/diagnostics.hpp"
#include "protocol/codec.hpp"

namespace regblame::daemon {

protocol::Answer Service::answer_query(const protocol::Query& query) {
  const auto answer_one = [&]<class Kind>(const Kind& question) {
    const protocol::Scope& scope = question.scope;
    if (!scope.root.starts_with('/')) throw std::runtime_error("malformed message: no root");
    const std::shared_ptr<Workspace> workspace = workspaces_.at(scope.root, query.environment);
    const std::scoped_lock lock(query_mutex_);
    if constexpr (std::is_same_v<Kind, protocol::ReadAhead>) {
      cache_.first_parents.read_ahead(
          workspace->git(), question.range.to.empty() ? workspace->head() : question.range.to, question.range.from);
      return protocol::Answer{.body = protocol::encode<typename Kind::Reply>(0)};
    } else {
      History history(query_store_, workspace, cache_, scope.build, protocol::may_name_new_build<Kind>);
      std::string body = protocol::encode<typename Kind::Reply>(daemon::answer(history, question));
      return protocol::Answer{.body = std::move(body), .damaged_rows = query_store_.damaged_rows()};
    }
  };
  return std::visit(answer_one, protocol::decode<protocol::Question>(query.question));
}

protocol::Reply Service::answer(const protocol::Request& request) {
  try {
    if (const auto* begin = std::get_if<protocol::BeginCompile>(&request)) return recorder_.begin(*begin);
    if (const auto* end = std::get_if<protocol::EndCompile>(&request)) return recorder_.end(*end);
    if (const auto* sift = std::get_if<protocol::Sift>(&request)) return sifted(*sift);
    if (const auto* query = std::get_if<protocol::Query>(&request)) return answer_query(*query);
    return protocol::Running{::getpid()};
  } catch (const analysis::FileError& error) {
    return protocol::Refusal{output::diagnostic_for(error)};
  } catch (const std::exception& error) {
    return protocol::Refusal{error.what()};
  }
}

}  // namespace regblame::daemon
