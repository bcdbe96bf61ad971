#include <gmock/gmock.h>

#include <latch>

#include "client/fake_clock.h"

namespace throttlewatch::client::test {
namespace {

using namespace std::chrono_literals;

class ClientCache : public testing::Test {
 protected:
  // The first fetch returns 1, the second 2, and so on, so a value shows which fetch it came from.
  std::optional<int> Get(const std::string& key) {
    return cache.Get(key, [this] { return ++fetches; });
  }

  // Eight threads miss one key, and the fetch does not return until all of them have asked.
  std::vector<std::optional<int>> Stampede(std::optional<int> value) {
    std::vector<std::optional<int>> got(8, -1);
    std::latch release(1);
    std::vector<std::jthread> threads(got.size());
    for (size_t i = 0; i < got.size(); ++i) {
      threads[i] = std::jthread([&, i] {
        got[i] = cache.Get("a", [&] {
          ++fetches;
          release.wait();
          return value;
        });
      });
    }
    while (log.Lines("cache_hit").size() + fetches < got.size()) std::this_thread::yield();
    release.count_down();
    threads.clear();
    return got;
  }

  JumpingClock clock;
  Log log{clock};
  Cache<std::string, int> cache{{.name = "users", .ttl = 10s, .max_entries = 2}, log.context()};
  std::atomic<int> fetches = 0;
};

TEST_F(ClientCache, AValueLastsForItsTtlHoweverOftenItIsRead) {
  EXPECT_EQ(Get("a"), 1);
  clock.Advance(10s - 1us);
  EXPECT_EQ(Get("a"), 1);
  clock.Advance(1us);
  EXPECT_EQ(Get("a"), 2);
  EXPECT_EQ(log.Lines("cache_miss").size(), 2);
  EXPECT_EQ(log.Lines("cache_hit").at(0)["cache"], "users");
}

TEST_F(ClientCache, TheLeastRecentlyUsedMakesRoom) {
  for (const char* key : {"a", "b", "a", "c"}) Get(key);
  EXPECT_EQ(cache.size(), 2);
  EXPECT_EQ(Get("a"), 1);
  EXPECT_EQ(Get("b"), 4);
}

TEST_F(ClientCache, InvalidateForgetsOneKeyAndClearAll) {
  Get("a");
  Get("b");
  cache.Invalidate("a");
  EXPECT_EQ(Get("a"), 3);
  EXPECT_EQ(Get("b"), 2);
  cache.Clear();
  EXPECT_EQ(Get("b"), 4);
}

TEST_F(ClientCache, AFetchInProgressDuringAnInvalidationIsNotCached) {
  const auto stale = [&] {
    cache.Invalidate("a");
    EXPECT_EQ(Get("a"), 1);
    return 99;
  };
  EXPECT_EQ(cache.Get("a", stale), 99);
  EXPECT_EQ(Get("a"), 1);
}

TEST_F(ClientCache, ConcurrentMissesShareOneFetch) {
  EXPECT_THAT(Stampede(7), testing::Each(7));
  EXPECT_EQ(fetches, 1);
}

TEST_F(ClientCache, AFailureIsSharedButNotKept) {
  EXPECT_THAT(Stampede(std::nullopt), testing::Each(std::nullopt));
  EXPECT_THROW(cache.Get("a", []() -> int { throw std::runtime_error("down"); }),
               std::runtime_error);
  EXPECT_EQ(Get("a"), 2);
}

}  // namespace
}  // namespace throttlewatch::client::test
