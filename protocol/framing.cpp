#include "protocol/framing.hpp"

#include "protocol/fields.hpp"

namespace regblame::protocol {

REGBLAME_FIELDS(system, Outcome, status, signal, out, err, timed_out);
REGBLAME_FIELDS(protocol, Probe, arguments, outcome);
REGBLAME_FIELDS(protocol, Compile, root, directory, arguments, environment, scratch, is_run_by_cache);
REGBLAME_FIELDS(protocol, BeginCompile, compile, probes);
REGBLAME_FIELDS(protocol, EndCompile, compile, job, started_at, outcome, sifted_out, sifted_err, probes);
REGBLAME_FIELDS(protocol, Query, question, environment);
REGBLAME_NO_FIELDS(protocol, Status);
REGBLAME_NO_FIELDS(protocol, Stop);
REGBLAME_FIELDS(protocol, ProbesWanted, commands);
REGBLAME_FIELDS(protocol, Plan, watch, arguments, job, warning, report_words);
REGBLAME_FIELDS(protocol, Sift, job, lines);
REGBLAME_FIELDS(protocol, Sifted, shown, report);
REGBLAME_FIELDS(protocol, Verdict, out, err, fail, remove);
REGBLAME_FIELDS(protocol, Answer, body, damaged_rows);
REGBLAME_FIELDS(protocol, Running, pid);
REGBLAME_NO_FIELDS(protocol, Working);
REGBLAME_FIELDS(protocol, Refusal, message);

namespace {

constexpr std::string_view magic = "RGB";
constexpr char query_mark = 'Q';
constexpr char other_mark = 'M';

std::string framed(char mark, const std::string& encoded) {
  const std::size_t size = 1 + encoded.size();
  if (size > largest_message) throw std::runtime_error("a message is larger than the limit of 256 MiB");
  std::string bytes = std::string(magic) + version;
  for (std::size_t i = 0; i < 4; ++i) bytes += static_cast<char>(size >> (8 * i));
  bytes += mark;
  return bytes += encoded;
}

std::string_view without_mark(std::string_view body) {
  return body.substr(std::min<std::size_t>(1, body.size()));
}

}  // namespace

std::string frame(const Request& request) {
  return framed(std::holds_alternative<Query>(request) ? query_mark : other_mark, encode(request));
}

std::string frame(const Reply& reply) {
  return framed(other_mark, encode(reply));
}

Request parse_request(std::string_view body) {
  return decode<Request>(without_mark(body));
}

Reply parse_reply(std::string_view body) {
  return decode<Reply>(without_mark(body));
}

bool is_query(std::string_view body) {
  return body.starts_with(query_mark);
}

std::size_t body_size(std::string_view header) {
  if (header.size() != header_size || !header.starts_with(magic))
    throw std::runtime_error("malformed message: no header");
  if (header[3] != version) throw std::runtime_error("the message is from another version of regblame");
  std::size_t size = 0;
  for (std::size_t i = 0; i < 4; ++i) size |= std::size_t{static_cast<unsigned char>(header[4 + i])} << (8 * i);
  if (size > largest_message) throw std::runtime_error("a message is larger than the limit of 256 MiB");
  return size;
}

}  // namespace regblame::protocol
