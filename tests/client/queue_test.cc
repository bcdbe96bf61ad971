#include <gmock/gmock.h>

#include <latch>

#include "client/fake_clock.h"
#include "offline/inference/limiter.h"

namespace throttlewatch::client::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

std::vector<std::string> IdsOf(const std::vector<Call>& calls) {
  std::vector<std::string> ids(calls.size());
  std::transform(calls.begin(), calls.end(), ids.begin(), std::mem_fn(&Call::request_id));
  return ids;
}

TEST(ClientQueue, DrainsAtItsRateAfterARandomPartOfTheSpread) {
  JumpingClock clock;
  Log log(clock);
  PacedQueue queue({.name = "jobs", .workers = 1, .start_spread = 60s, .pace = {.rate = 4}},
                   log.context(0.5));
  std::vector<Duration> sent_at;
  for (int i = 0; i < 3; ++i) {
    queue.Submit(ReadOnlyCall([&](const Call&) {
      sent_at.push_back(clock.Now() - kEpoch);
      return Response{200};
    }));
  }
  queue.Drain();
  EXPECT_THAT(sent_at, ElementsAre(30s, 30250ms, 30500ms));
  EXPECT_EQ(log.Lines("queue_backlog").back()["depth"], 0);
  EXPECT_EQ(log.Lines("queue_backlog").back()["queue"], "jobs");
}

TEST(ClientQueue, OneRetryAfterPausesEveryWorker) {
  ManualClock clock;
  PacedQueue queue({.workers = 3, .pace = {.rate = 1}}, {.clock = &clock});
  std::atomic<int> sent = 0;
  const auto send = [&](const Call&) { return ++sent == 1 ? Refusal("30") : Response{200}; };
  queue.Submit(ReadOnlyCall(send));
  clock.AwaitWaiters(1, 30s);
  queue.Submit(ReadOnlyCall(send));
  queue.Submit(ReadOnlyCall(send));
  clock.AwaitWaiters(3, 30s);
  clock.Advance(29s);
  EXPECT_EQ(sent, 1);
  EXPECT_LT(queue.rate(), 1);
  while (queue.backlog() > 0) clock.Advance(1ms);
  EXPECT_EQ(sent, 4);
}

TEST(ClientQueue, AFullQueueHoldsBackItsProducer) {
  ManualClock clock;
  Log log(clock);
  PacedQueue queue({.capacity = 2, .workers = 1, .start_spread = 10s}, log.context(0.5));
  queue.Submit(ReadOnlyCall(Succeed));
  EXPECT_TRUE(queue.TrySubmit(ReadOnlyCall(Succeed)));
  EXPECT_FALSE(queue.TrySubmit(ReadOnlyCall(Succeed)));
  auto accepted_at = std::async(std::launch::async, [&] {
    queue.Submit(ReadOnlyCall(Succeed));
    return clock.Now();
  });
  clock.AwaitWaiters(1, 5s);
  EXPECT_EQ(log.Lines("queue_backlog").back()["depth"], 2);
  clock.Advance(5s);
  EXPECT_EQ(accepted_at.get(), kEpoch + 5s);
}

TEST(ClientQueue, StopHandsBackWhatWaitsForATurnOrARetry) {
  ManualClock clock;
  Log log(clock);
  PacedQueue queue({.workers = 2}, log.context());
  auto refused = queue.Submit(ReadOnlyCall([](const Call&) { return Refusal("30"); }, "a"));
  clock.AwaitWaiters(1, 30s);
  queue.Submit(ReadOnlyCall(Succeed, "b"));
  auto unstarted = queue.Submit(ReadOnlyCall(Succeed, "c"));
  clock.AwaitWaiters(2, 30s);
  EXPECT_THAT(IdsOf(queue.Stop()), ElementsAre("a", "b", "c"));
  EXPECT_EQ(refused.get().attempts, 1);
  EXPECT_EQ(unstarted.get().ending, Ending::kStopped);
  EXPECT_THAT(log.Lines("retry_exhausted"), testing::IsEmpty());
  EXPECT_EQ(log.Lines("queue_backlog").back()["depth"], 0);
}

TEST(ClientQueue, WhatIsLeftAtDestructionOrComesAfterStopIsADeadLetter) {
  ManualClock clock;
  Log log(clock);
  std::vector<Call> dead;
  const QueueOptions options{
      .start_spread = 10s,
      .retry = {.dead_letter = [&](const Call& call, const Outcome&) { dead.push_back(call); }}};
  PacedQueue(options, log.context(0.5)).Submit(ReadOnlyCall(Succeed, "left"));
  PacedQueue stopped(options, log.context());
  EXPECT_THAT(stopped.Stop(), testing::IsEmpty());
  EXPECT_EQ(stopped.Submit(ReadOnlyCall(Succeed, "late")).get().ending, Ending::kStopped);
  EXPECT_THAT(IdsOf(dead), ElementsAre("left", "late"));
  EXPECT_EQ(log.Lines("retry_exhausted").size(), 2);
}

TEST(ClientQueue, AStopAmongProducersAndWorkersLosesAndRepeatsNothing) {
  constexpr int kProducers = 4;
  constexpr int kEach = 200;
  ManualClock clock;
  std::vector<std::atomic<int>> fates(kProducers * kEach);
  std::latch under_way(1);
  const auto meet = [&](const Call& call) { ++fates[std::stoi(call.request_id)]; };
  PacedQueue queue(
      {.capacity = 8,
       .pace = {.rate = 1e9},
       .retry = {.dead_letter = [&](const Call& call, const Outcome&) { meet(call); }}},
      {.clock = &clock});
  std::atomic<int> sent = 0;
  const auto send = [&](const Call& call) {
    meet(call);
    if (++sent == kEach) under_way.count_down();
    return Response{200};
  };
  {
    std::vector<std::jthread> producers(kProducers);
    for (int p = 0; p < kProducers; ++p) {
      producers[p] = std::jthread([&, p] {
        for (int i = 0; i < kEach; ++i)
          queue.Submit(ReadOnlyCall(send, std::to_string(p * kEach + i)));
      });
    }
    under_way.wait();
    for (const Call& call : queue.Stop()) meet(call);
  }
  EXPECT_EQ(std::count(fates.begin(), fates.end(), 1), kProducers * kEach);
}

TEST(ClientQueue, RefusesOptionsThatCouldNeverSend) {
  EXPECT_THROW(PacedQueue({.capacity = 0}), std::invalid_argument);
  EXPECT_THROW(PacedQueue({.workers = 0}), std::invalid_argument);
  EXPECT_THROW(PacedQueue({.pace = {.rate = 0}}), std::invalid_argument);
}

// Runs a real queue, with header parsing and retries, while the limit falls from 300 a minute
// to 60. The bounds are for this one fixed scenario; tightening_test.cc has the general ones.
void ExpectEveryTaskDone(Limiter limiter, bool sends_remaining) {
  constexpr int kBefore = 300;
  constexpr int kAfter = 1200;
  JumpingClock clock;
  int requests = 0;
  int admitted = 0;
  Time tightened_at;
  const auto serve = [&](const Call&) {
    if (++requests == kBefore + 1) {
      SetLimit(limiter, 60);
      tightened_at = clock.Now();
    }
    const Admission admission = Admit(limiter, clock.Now());
    clock.Advance(admission.delay + 20ms);
    const auto whole = [](Duration span) { return std::to_string(std::ceil(Seconds(span))); };
    Response response = admission.admitted ? Response{200} : Refusal(whole(admission.retry_after));
    if (sends_remaining) {
      response.headers.emplace_back("X-RateLimit-Remaining", std::to_string(admission.remaining));
      response.headers.emplace_back("X-RateLimit-Reset", whole(admission.reset));
    }
    admitted += admission.admitted ? 1 : 0;
    return response;
  };
  PacedQueue queue({.workers = 1, .pace = {.rate = 4}}, {.clock = &clock});
  for (int i = 0; i < kBefore + kAfter; ++i) queue.Submit(ReadOnlyCall(serve));
  queue.Drain();
  SCOPED_TRACE(testing::Message() << "limiter " << limiter.index() << ", " << sends_remaining);
  EXPECT_EQ(admitted, kBefore + kAfter);
  EXPECT_LT(requests - admitted, kAfter / 100);
  EXPECT_GE(kAfter / Seconds(clock.Now() - tightened_at), 0.8);
}

TEST(ClientQueue, FinishesEveryTaskUnderEachLimiter) {
  for (const bool sends_remaining : {true, false}) {
    ExpectEveryTaskDone(FixedWindow(300, 60s), sends_remaining);
    ExpectEveryTaskDone(SlidingWindow(300, 60s), sends_remaining);
    ExpectEveryTaskDone(TokenBucket(300, 60s, 50), sends_remaining);
    ExpectEveryTaskDone(LeakyBucket(300, 60s, 50), sends_remaining);
  }
}

}  // namespace
}  // namespace throttlewatch::client::test
