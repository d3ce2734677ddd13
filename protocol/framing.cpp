#include "protocol/framing.hpp"

#include <nlohmann/json.hpp>

namespace regblame::system {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, status, signal, out, err)
}

namespace regblame::protocol {

using nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Probe, arguments, outcome)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Query, name, body, environment)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProbesWanted, commands)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Plan, watch, arguments, job, warning)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdict, out, err, fail, remove)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Answer, body)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Running, pid)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Refusal, message)

void to_json(json& value, const Compile& compile) {
  value =
      json::array({compile.root, compile.folder, compile.arguments, compile.environment, compile.scratch,
                   compile.started_at, compile.probes, compile.outcome ? json(*compile.outcome) : json(), compile.job});
}

void from_json(const json& value, Compile& compile) {
  value.at(0).get_to(compile.root);
  value.at(1).get_to(compile.folder);
  value.at(2).get_to(compile.arguments);
  value.at(3).get_to(compile.environment);
  value.at(4).get_to(compile.scratch);
  value.at(5).get_to(compile.started_at);
  value.at(6).get_to(compile.probes);
  if (!value.at(7).is_null()) compile.outcome = value.at(7).get<system::Outcome>();
  value.at(8).get_to(compile.job);
}

namespace {

constexpr std::string_view magic = "RGB";

template <class Message>
std::string framed(const Message& message) {
  json value = json::array({message.index(), nullptr});
  std::visit(
      [&]<class Kind>(const Kind& content) {
        if constexpr (!std::is_empty_v<Kind>) value[1] = content;
      },
      message);
  std::string bytes = std::string(magic) + version + std::string(4, '\0');
  json::to_cbor(value, bytes);
  const std::size_t size = bytes.size() - header_size;
  if (size > largest_message) throw std::runtime_error("a message is larger than the limit of 256 MiB");
  for (std::size_t i = 0; i < 4; ++i) bytes[4 + i] = static_cast<char>(size >> (8 * i));
  return bytes;
}

template <class Message, std::size_t Index = 0>
Message alternative(std::size_t wanted, const json& content) {
  if constexpr (Index == std::variant_size_v<Message>) {
    throw std::runtime_error("malformed message: unknown kind");
  } else {
    using Kind = std::variant_alternative_t<Index, Message>;
    if (wanted != Index) return alternative<Message, Index + 1>(wanted, content);
    if constexpr (std::is_empty_v<Kind>) {
      return Kind{};
    } else {
      return content.get<Kind>();
    }
  }
}

template <class Message>
Message parsed(std::string_view body) {
  check_cbor(body);
  try {
    const json value = json::from_cbor(body);
    return alternative<Message>(value.at(0).get<std::size_t>(), value.at(1));
  } catch (const json::exception& error) {
    throw std::runtime_error(std::string("malformed message: ") + error.what());
  }
}

}  // namespace

std::string frame(const Request& request) {
  return framed(request);
}
std::string frame(const Reply& reply) {
  return framed(reply);
}
Request parse_request(std::string_view body) {
  return parsed<Request>(body);
}
bool is_query(std::string_view body) {
  // In CBOR, a list of two items and a small number take a byte each.
  return body.size() > 1 && static_cast<std::size_t>(body[1]) == Request(Query{}).index();
}
Reply parse_reply(std::string_view body) {
  return parsed<Reply>(body);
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

void check_cbor(std::string_view bytes) {
  constexpr std::size_t deepest = 32;
  constexpr std::size_t most_items = std::size_t{16} << 20;
  const auto require = [](bool holds) {
    if (!holds) throw std::runtime_error("malformed message: cut short, nested too deeply or of too many parts");
  };
  std::vector<std::uint64_t> awaited{1};
  for (std::size_t items = 0; !awaited.empty(); ++items) {
    require(!bytes.empty() && items < most_items);
    const unsigned major = static_cast<unsigned char>(bytes[0]) >> 5U;
    std::uint64_t argument = static_cast<unsigned char>(bytes[0]) & 31U;
    const std::size_t width = argument < 24 ? 0 : std::size_t{1} << (argument - 24);
    require(major != 6 && argument < 28 && width < bytes.size());  // no tags, no open-ended items
    // Cast to the integer that is expected, one that is out of range would be undefined behaviour.
    if (major == 7 && width > 1) throw std::runtime_error("malformed message: a number is not whole");
    if (width > 0) argument = 0;
    for (std::size_t i = 1; i <= width; ++i) argument = argument << 8U | static_cast<unsigned char>(bytes[i]);
    bytes.remove_prefix(1 + width);
    --awaited.back();
    if (major >= 2 && major <= 5) require(argument <= bytes.size());
    if (major == 2 || major == 3) bytes.remove_prefix(argument);
    if (major == 4 || major == 5) awaited.push_back(major == 5 ? 2 * argument : argument);
    require(awaited.size() <= deepest);
    while (!awaited.empty() && awaited.back() == 0) awaited.pop_back();
  }
}

}  // namespace regblame::protocol
