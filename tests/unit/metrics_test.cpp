// A metric that is added to the table, and nowhere else.

#include <gmock/gmock.h>

#include "analysis/budget/judge.hpp"
#include "analysis/exchange/exchange.hpp"
#include "output/page/page.hpp"
#include "output/text/diagnostics.hpp"
#include "output/text/kernel_tables.hpp"
#include "output/text/records.hpp"
#include "protocol/codec.hpp"
#include "storage/store.hpp"
#include "system/files.hpp"

namespace regblame::analysis {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class MadeUpMetric : public testing::Test {
 protected:
  MadeUpMetric() {
    storage::Store(database_, true, {}).add(std::vector{record_of("before.cu")});
    identity_before_ = identity_of(record_of("before.cu").measurement, record_of("before.cu").kernels);
    metric_table().push_back({.name = "gadget_count",
                              .title = "gadgets",
                              .unit = "gadgets",
                              .short_name = "gadgets",
                              .is_compared = true,
                              .identifies = true});
    gadgets_ = find_metric("gadget_count").value();
    record_ = record_of("after.cu");
    record_.kernels[0][gadgets_] = 77;
    record_.measurement.identity = identity_of(record_.measurement, record_.kernels);
  }
  ~MadeUpMetric() override { metric_table().resize(static_cast<std::size_t>(gadgets_)); }

  static Record record_of(const std::string& source) {
    Record record;
    record.measurement.source = source;
    Kernel& kernel = record.kernels.emplace_back();
    kernel.symbol = "k";
    kernel.arch = "sm_80";
    kernel[metric::registers] = 32;
    return record;
  }

  system::TemporaryDirectory directory_;
  std::string database_ = directory_.path() / "history.db";
  Digest identity_before_;
  Metric gadgets_{};
  Record record_;
};

TEST_F(MadeUpMetric, IsStoredInAnOlderDatabaseWhoseMeasurementsKeepTheirIdentities) {
  storage::Store store(database_, true, {});
  store.add(std::vector{record_});
  storage::Position position;
  const auto stored = store.news(position).measurements;
  ASSERT_EQ(stored.size(), 2);
  EXPECT_EQ(store.kernels(stored[0]->kernel_set).at(0)[gadgets_], std::nullopt);
  EXPECT_EQ(identity_of(*stored[0], store.kernels(stored[0]->kernel_set)), identity_before_);
  EXPECT_EQ(store.kernels(stored[1]->kernel_set), record_.kernels);
}

TEST_F(MadeUpMetric, IsExportedAndSpooledAndAReleaseWithoutItSaysSoOrSkipsIt) {
  ExportWriter writer;
  writer.add(record_.measurement, record_.kernels);
  const std::string exported = writer.finish();
  const std::string spooled = protocol::encode(record_);
  EXPECT_EQ(parse_export(exported, "f").records.at(0).kernels, record_.kernels);
  EXPECT_EQ(protocol::decode<Record>(spooled).kernels, record_.kernels);

  metric_table().pop_back();
  EXPECT_THAT([&] { parse_export(exported, "f"); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("newer regblame")));
  EXPECT_EQ(protocol::decode<Record>(spooled).kernels, record_of("after.cu").kernels);
}

TEST_F(MadeUpMetric, IsComparedBudgetedAndAllowed) {
  Kernel fewer = record_.kernels[0];
  fewer[gadgets_] = 70;
  EXPECT_TRUE(metrics_differ(fewer, record_.kernels[0]));
  EXPECT_EQ(parse_metric("gadgets"), gadgets_);

  Budget budget{parse_config("[[budget]]\ngadget_count = 70\n"), {}};
  EXPECT_FALSE(judge({fewer}, budget).fails());
  const Violation violation = judge(record_.kernels, budget).violations.at(0);
  EXPECT_EQ(output::summary_of(violation), "k uses 77 gadgets on sm_80; the budget is 70 (regblame.toml:2)");
  budget.allowances = parse_lock(format_lock({{as_in_lock(violation.kernel), {{violation.limit, {77, ""}}}}}));
  EXPECT_FALSE(judge(record_.kernels, budget).fails());
}

TEST_F(MadeUpMetric, IsShownInEveryFormat) {
  const auto printed = [&](output::Format format) {
    testing::internal::CaptureStdout();
    output::print_kernels(record_.kernels, format, true);
    return testing::internal::GetCapturedStdout();
  };
  EXPECT_THAT(printed(output::Format::text), ContainsRegex("gadgets.*\nk .* 77"));
  EXPECT_THAT(printed(output::Format::csv), ContainsRegex("gadget_count.*,77,"));
  EXPECT_THAT(output::json_of_kernel(record_.kernels[0]).dump(), HasSubstr("\"gadget_count\": 77"));

  KernelLog log;
  log.series.emplace_back().points.emplace_back().kernel = record_.kernels[0];
  const Config config;
  const auto block_size = [](const Kernel&, const Kernel*) { return BlockSize{256}; };
  EXPECT_THAT(output::history_page(log, {"p", "", config, block_size}), HasSubstr("\"gadgets\":77"));
}

}  // namespace
}  // namespace regblame::analysis
