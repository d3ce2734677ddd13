#pragma once
// Which sources a check is about, by the command line and regblame.toml.

#include "engines/gate/checker.hpp"
#include "engines/gate/sides.hpp"

namespace regblame::engines {

/// It refers to its arguments.
SidesRequest sides_request(Session& session, const CheckRequest& request, const analysis::Config& config);

/// A file at the root of that commit; empty if it has none.
std::string text_in_commit(const Session& session, const std::string& commit, const std::string& name);

/// Keeps the sources that are `wanted`, and the architectures of that glob.
void keep_covered(Manifest& manifest, const std::function<bool(const std::string&)>& wanted, const std::string& arch);

}  // namespace regblame::engines
