#include "analysis/exchange/exchange.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/exchange/annotations.hpp"
#include "analysis/exchange/export_fields.hpp"

namespace regblame::analysis {
namespace {

using nlohmann::json;

constexpr const char* format_name = "regblame-history";
/// Version 3 added annotations. An export that has none is written as version 2, which more releases read.
constexpr int format_version = 3;
constexpr std::array<std::string_view, 4> origin_names{"built", "scanned", "replayed", "logged"};
constexpr std::array<std::string_view, 3> made_names{"machine_code", "ptx", "failed_link"};

/// Of the lines so far, each as it is written: how a file was saved or indented since makes no difference.
Digest with_line(const Digest& so_far, const std::string& line) {
  return digest_of(to_hex(so_far) + line);
}

/// Nothing for a metric that this release does not know.
using MetricOrder = std::vector<std::optional<Metric>>;

MetricOrder metric_order_in(const json& header) {
  if (!header.contains("figures")) return {std::begin(version_1_metrics), std::end(version_1_metrics)};
  MetricOrder order;
  for (const std::string& name : unescaped_list(header["figures"])) order.push_back(find_metric(name));
  return order;
}

Kernel kernel_in(const json& row, const MetricOrder& order) {
  require(row.is_array() && row.size() >= 4 + order.size(), "a kernel has too few fields");
  Kernel kernel;
  kernel.symbol = unescaped(row[0]);
  kernel.arch = unescaped(row[1]);
  kernel.stage = row[2].get<bool>() ? Stage::before_link : Stage::final;
  kernel.notes = unescaped_list(row[3]);
  std::size_t index = 4;
  for (const std::optional<Metric>& id : order) {
    const json& value = row[index++];
    if (value.is_null()) continue;
    if (!id) throw std::runtime_error("it has a metric of a newer regblame; upgrade to read it");
    kernel[*id] = integer_in(value, std::int64_t{1} << 44);
  }
  return kernel;
}

class ExportReader {
 public:
  void read(const json& line) {
    if (line.contains("format")) {
      require(!lines_, "the export before this one is cut short");
      require(line["format"] == format_name, "this is not a regblame export");
      require(line.at("version").is_number() && line["version"] >= 1, "its version is not a number from 1 up");
      require(line["version"].is_number_integer() && line["version"] <= format_version,
              "it was written by a newer regblame; upgrade to read it");
      has_digest_ = line["version"] != 1;
      metric_order_ = metric_order_in(line);
      lines_ = 0;
      digest_ = with_line({}, line.dump());
      return;
    }
    if (!lines_) throw std::runtime_error("this is not a regblame export");
    if (line.contains("end")) {
      require(line["end"] == *lines_, "lines are missing from this export");
      if (has_digest_ || line.contains("digest"))
        require(digest_in(line.at("digest")) == digest_,
                "this export does not match its digest; it was changed or damaged");
      lines_.reset();
      return;
    }
    ++*lines_;
    digest_ = with_line(digest_, line.dump());
    if (line.contains("list")) {
      const TextList list(unescaped_list(line.at("items")));
      require(list.digest() == digest_in(line["list"]), "a list does not match its digest");
      lists_.emplace(list.digest(), list);
    } else if (line.contains("listed")) {
      found.build_entries.push_back({.time = time_in(line),
                                     .build = unescaped(line.at("build")),
                                     .build_files = digest_in(line.at("build_files")),
                                     .source = path_in(line["listed"]),
                                     .output = unescaped(line.at("output")),
                                     .live = line.at("live").get<bool>(),
                                     .flags = digest_in(line.at("flags")),
                                     .checkout = imported_checkout});
    } else if (line.contains("annotation")) {
      Annotations checked;
      add_annotation(checked, found.annotations.emplace_back(line.dump()));
    } else {
      read_record(line);
    }
  }

  bool complete() const { return !lines_; }

  Import found;

 private:
  static std::int64_t time_in(const json& line) { return integer_in(line.at("time"), std::int64_t{4} << 60); }

  static std::string path_in(const json& value) {
    std::string path = unescaped(value);
    require(!path.starts_with('/'), "a path is absolute");
    return path;
  }

  const TextList& list_in(const json& value) const {
    const auto list = lists_.find(digest_in(value));
    require(list != lists_.end(), "a list is used before it is given");
    return list->second;
  }

  void read_record(const json& line) {
    Record& record = found.records.emplace_back();
    Measurement& m = record.measurement;
    const auto* const origin = std::ranges::find(origin_names, line.at("origin").get<std::string>());
    require(origin != origin_names.end(), "a measurement has an unknown origin");
    m.time = time_in(line);
    m.build = unescaped(line.at("build"));
    m.source = path_in(line.at("source"));
    m.output = unescaped(line.at("output"));
    m.flags = list_in(line.at("flags"));
    m.link_flags = list_in(line.at("link_flags"));
    m.toolchain = unescaped(line.at("toolchain"));
    m.inputs = list_in(line.at("inputs"));
    m.content = digest_in(line.at("content"));
    m.generated = list_in(line.at("generated"));
    m.build_files = digest_in(line.at("build_files"));
    m.head = commit_in(line.at("head"));
    m.origin = static_cast<Origin>(origin - origin_names.begin());
    m.stage = line.at("before_link").get<bool>() ? Stage::before_link : Stage::final;
    m.imported = true;
    m.commit_only = line.at("pinned").get<bool>();
    m.problem = unescaped(line.at("problem"));
    if (line.contains("build_scripts")) m.build_scripts = list_in(line["build_scripts"]);
    if (line.contains("code")) m.code = digest_in(line["code"]);
    if (line.contains("setup")) m.build_config = digest_in(line["setup"]);
    const auto* const made = std::ranges::find(made_names, line.value("made", "machine_code"));
    require(made != made_names.end(), "a measurement made something unknown");
    m.made = static_cast<Made>(made - made_names.begin());
    require(!(m.commit_only && m.head.empty()), "a commit id is not one");
    if (checked_.insert(m.inputs.digest()).second) {
      const auto leaves_root = [](const std::string& path) {
        return path.starts_with('/') || contains("/" + path + "/", "/../");
      };
      require(std::ranges::is_sorted(m.inputs.items()) && std::ranges::none_of(m.inputs.items(), leaves_root),
              "inputs are not sorted paths inside the root");
    }
    for (const json& row : line.at("kernels").get_ref<const json::array_t&>())
      record.kernels.push_back(kernel_in(row, metric_order_));
    require(identity_of(m, record.kernels) == digest_in(line.at("measurement")),
            "a measurement does not match its digest");
  }

  std::optional<std::size_t> lines_;
  MetricOrder metric_order_;
  bool has_digest_ = false;
  Digest digest_;
  std::map<Digest, TextList> lists_;
  std::set<Digest> checked_;
};

}  // namespace

Digest identity_of(const BuildEntry& build_entry) {
  return TextList({build_entry.build, to_hex(build_entry.build_files), portable_path(build_entry.source),
                   portable_path(build_entry.output), build_entry.live ? "live" : "", to_hex(build_entry.flags)})
      .digest();
}

bool is_shareable(const Measurement& m) {
  return m.content != unmatchable && !(m.commit_only && !m.problem.empty());
}

ExportWriter::ExportWriter(const Strings& annotations) {
  Strings metrics;
  for (const Metric id : stored_metrics()) metrics.emplace_back(name_of(id));
  write(json{{"format", format_name}, {"version", annotations.empty() ? 2 : format_version}, {"figures", metrics}}
            .dump());
  lines_ = 0;
  for (const std::string& line : annotations) write(line);
}

void ExportWriter::write(const std::string& line) {
  text_.append(line).push_back('\n');
  digest_ = with_line(digest_, line);
  ++lines_;
}

std::string ExportWriter::name_of_list(const TextList& list) {
  if (written_.insert(list.digest()).second)
    write(json{{"list", to_hex(list.digest())}, {"items", escaped_list(list.items())}}.dump());
  return to_hex(list.digest());
}

void ExportWriter::add(const Measurement& m, const Kernels& kernels) {
  json rows = json::array();
  for (const Kernel& kernel : kernels) {
    json& row = rows.emplace_back(json::array({escaped(kernel.symbol), escaped(kernel.arch),
                                               kernel.stage == Stage::before_link, escaped_list(kernel.notes)}));
    for (const Metric id : stored_metrics()) {
      const MetricValue& value = kernel[id];
      row.push_back(value ? json(*value) : json());
    }
  }
  json line{{"measurement", to_hex(m.identity)},
            {"time", m.time},
            {"build", escaped(m.build)},
            {"source", escaped(portable_path(m.source))},
            {"output", escaped(portable_path(m.output))},
            {"flags", name_of_list(m.flags)},
            {"link_flags", name_of_list(m.link_flags)},
            {"toolchain", escaped(m.toolchain)},
            {"inputs", name_of_list(m.inputs)},
            {"content", to_hex(m.content)},
            {"generated", name_of_list(portable_generated(m.generated))},
            {"build_files", to_hex(m.build_files)},
            {"head", m.head},
            {"origin", origin_names.at(static_cast<std::size_t>(m.origin))},
            {"before_link", m.stage == Stage::before_link},
            {"pinned", m.commit_only},
            {"problem", escaped(m.problem)},
            {"kernels", std::move(rows)}};
  if (m.code) line["code"] = to_hex(*m.code);
  if (m.build_config) line["setup"] = to_hex(*m.build_config);
  line["build_scripts"] = name_of_list(m.build_scripts);
  line["made"] = made_names.at(static_cast<std::size_t>(m.made));
  write(line.dump());
}

void ExportWriter::add(const BuildEntry& build_entry) {
  write(json{{"listed", escaped(portable_path(build_entry.source))},
             {"time", build_entry.time},
             {"build", escaped(build_entry.build)},
             {"build_files", to_hex(build_entry.build_files)},
             {"output", escaped(portable_path(build_entry.output))},
             {"live", build_entry.live},
             {"flags", to_hex(build_entry.flags)}}
            .dump());
}

std::string ExportWriter::finish() {
  return std::move(text_ += json{{"end", lines_}, {"digest", to_hex(digest_)}}.dump() + "\n");
}

Import parse_export(std::string_view text, const std::string& name) {
  if (trim(text).empty()) throw std::runtime_error(name + " is empty");
  const auto shallow = [](int depth, json::parse_event_t, json&) {
    require(depth <= 8, "it is nested more than 8 deep");
    return true;
  };
  ExportReader reader;
  std::size_t number = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view line = text.substr(at, text.find('\n', at) - at);
    at += line.size() + 1;
    ++number;
    try {
      require(line.size() <= std::size_t{64} << 20, "a line is longer than the limit of 64 MiB");
      if (!trim(line).empty()) reader.read(json::parse(line, shallow));
    } catch (const std::exception& error) {
      std::string_view why = error.what();
      if (dynamic_cast<const json::exception*>(&error) != nullptr)
        why = reader.complete() ? "this is not a regblame export" : why.substr(why.find("] ") + 2);  // past its id
      throw std::runtime_error(fmt::format("{}:{}: {}", name, number, why.substr(0, 300)));
    }
  }
  if (!reader.complete()) throw std::runtime_error(name + " is cut short");
  return std::move(reader.found);
}

}  // namespace regblame::analysis
