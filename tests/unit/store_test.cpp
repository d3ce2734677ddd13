#include "storage/store.hpp"

#include <gmock/gmock.h>

#include "system/files.hpp"

namespace regblame::storage {
namespace {

TEST(Store, AsOnANetworkFileSystemThereIsNoWriteAheadLog) {
  const system::TemporaryDirectory directory;
  const std::string path = directory.path() / "history.db";
  for (const bool write_ahead_log : {true, false}) {
    Store store(path, write_ahead_log);
    store.count_skip("'); DROP TABLE skips; --", {"a.cu"});
    EXPECT_EQ(system::is_present(path + "-wal"), write_ahead_log);
    EXPECT_EQ(store.skips().size(), 1);
  }
}

}  // namespace
}  // namespace regblame::storage
