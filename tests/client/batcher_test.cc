#include <gmock/gmock.h>

#include "client/fake_clock.h"

namespace throttlewatch::client::test {
namespace {

using namespace std::chrono_literals;
using Numbers = std::vector<int>;
using testing::ElementsAre;

class ClientBatcher : public testing::Test {
 protected:
  Batcher<int, int> Doubler(size_t capacity = 100) {
    return {{.max_items = 3, .max_age = 1s, .capacity = capacity},
            [this](Numbers items) {
              batches.push_back(items);
              for (int& item : items) item *= 2;
              return items;
            },
            log.context()};
  }

  ManualClock clock;
  Log log{clock};
  std::vector<Numbers> batches;
};

TEST_F(ClientBatcher, AFullBatchGoesAtOnceAndTheRestAtDestruction) {
  std::vector<std::future<int>> results;
  {
    auto batcher = Doubler();
    for (const int item : {1, 2, 3, 4}) results.push_back(batcher.Add(item));
    EXPECT_EQ(results[2].get(), 6);
    EXPECT_EQ(results[0].get(), 2);
  }
  EXPECT_EQ(results[3].get(), 8);
  EXPECT_THAT(batches, ElementsAre(Numbers{1, 2, 3}, Numbers{4}));
}

TEST_F(ClientBatcher, APartialBatchGoesWhenItsOldestItemReachesMaxAge) {
  auto batcher = Doubler();
  batcher.Add(1);
  clock.AwaitWaiters(1, 1s);
  clock.Advance(999ms);
  auto second = batcher.Add(2);
  clock.Advance(1ms);
  EXPECT_EQ(second.get(), 4);
  EXPECT_THAT(batches, ElementsAre(Numbers{1, 2}));
}

TEST_F(ClientBatcher, AFailedOrShortBatchFailsEachOfItsItemsAndNoOthers) {
  std::vector<std::future<int>> results;
  {
    const auto send = [](const Numbers& items) {
      if (items[0] == 0) throw std::runtime_error("down");
      return items[0] == 2 ? Numbers{1} : items;
    };
    Batcher<int, int> batcher({.max_items = 2}, send, log.context());
    for (const int item : {0, 1, 2, 3, 4}) results.push_back(batcher.Add(item));
  }
  for (const int item : {0, 1}) EXPECT_THROW(results[item].get(), std::runtime_error);
  for (const int item : {2, 3}) EXPECT_THROW(results[item].get(), std::length_error);
  EXPECT_EQ(results[4].get(), 4);
}

TEST_F(ClientBatcher, ManyProducersEachGetTheirOwnResultsWithinTheCapacity) {
  constexpr int kEach = 60;
  std::vector<std::future<int>> results(4 * kEach);
  {
    auto batcher = Doubler(5);
    std::vector<std::jthread> producers(4);
    for (int p = 0; p < 4; ++p) {
      producers[p] = std::jthread([&, p] {
        for (int i = p * kEach; i < (p + 1) * kEach; ++i) results[i] = batcher.Add(i);
      });
    }
  }
  for (int i = 0; i < 4 * kEach; ++i) EXPECT_EQ(results[i].get(), 2 * i);
  EXPECT_THAT(batches, testing::Each(testing::SizeIs(3)));
  const auto depths = log.Lines("queue_backlog");
  EXPECT_EQ(depths.back()["depth"], 0);
  for (const auto& line : depths) EXPECT_LE(line["depth"], 5);
}

TEST_F(ClientBatcher, RefusesABatchThatCouldNeverFill) {
  EXPECT_THROW(Doubler(2), std::invalid_argument);
}

}  // namespace
}  // namespace throttlewatch::client::test
