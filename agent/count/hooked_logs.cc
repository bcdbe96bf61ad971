#include "count/hooked_logs.h"

#include <algorithm>

#include "common/hash.h"
#include "count/logged_line.h"

namespace throttlewatch {
namespace {

constexpr size_t kMostWaiting = 512;
constexpr size_t kMostLinks = 256;

// How long a line waits for its partner. A hook's datagram arrives at once, but a log's line only
// when its file is next read.
constexpr Duration kLongestWaitForPartner = std::chrono::seconds(10);

// A pair adds 1 to a link's trust, so a link fails if more than one line in five has no partner.
constexpr int kCostOfNoPartner = 4;

// Trust stays within this distance of 0, so that a long history does not outweigh a change.
constexpr int kMostTrust = 100;

uint64_t CallOf(const Event& event) { return Hash(event.status, Hash(event.name)); }

}  // namespace

HookedLogs::HookedLogs() : hook_events_(kMostWaiting), library_lines_(kMostWaiting) {}

[[gnu::noinline]] const Event& HookedLogs::WithRightService(const Event& event, Time now) {
  Expire(hook_events_, &Link::hook_service, now);
  Expire(library_lines_, &Link::log_service, now);
  const bool is_record = event.kind == Kind::kRequest && event.witness == Witness::kLibrary;
  const std::string_view service = event.from_hook ? ServiceOfHookEvent(event, now)
                                   : is_record     ? ServiceOfLibraryLine(event, now)
                                                   : ServiceOfOtherLine(event, now);
  if (service == event.service) return event;
  renamed_ = event;
  renamed_.service = service;
  return renamed_;
}

std::string_view HookedLogs::ServiceOfHookEvent(const Event& event, Time now) {
  if (event.Failed()) {
    last_failed_service_ = event.service;
    last_failed_at_ = now;
  }
  if (!event.library_logs_it) return event.service;
  const uint64_t call = CallOf(event);
  const auto line = std::ranges::find(library_lines_, call, &Waiting::call);
  if (line == library_lines_.end()) {
    hook_events_.push_back({call, now, std::string(event.service)});
    return event.service;
  }
  // The line came first. If it has counted under its own service, this event must join it there.
  const Link& link = StrengthenLink(line->service, event.service);
  const bool joins_line = link.trust > 0 && !line->was_renamed;
  library_lines_.erase(line);
  return joins_line ? link.log_service : event.service;
}

std::string_view HookedLogs::ServiceOfLibraryLine(const Event& event, Time now) {
  const uint64_t call = CallOf(event);
  const Link* link = event.service_is_guessed ? BestLink(event.service) : nullptr;
  const std::string_view expected = link != nullptr ? link->hook_service : event.service;
  // Prefer a partner from the expected service. If the log names no service, any hook's will do.
  auto partner = std::ranges::find_if(hook_events_, [&](const Waiting& waiting) {
    return waiting.call == call && waiting.service == expected;
  });
  if (partner == hook_events_.end() && event.service_is_guessed) {
    partner = std::ranges::find(hook_events_, call, &Waiting::call);
  }
  if (partner == hook_events_.end()) {
    if (event.service_is_guessed)
      library_lines_.push_back({call, now, std::string(event.service), link != nullptr});
    return expected;
  }
  link = &StrengthenLink(event.service, partner->service);
  hook_events_.erase(partner);
  return link->trust > 0 ? link->hook_service : event.service;
}

// For an error message or a library's "retrying" line. Neither has a partner to wait for.
std::string_view HookedLogs::ServiceOfOtherLine(const Event& event, Time now) {
  if (!event.service_is_guessed) return event.service;
  if (const Link* link = BestLink(event.service)) return link->hook_service;
  // An error with no service, just after a hook saw a call fail, is most likely about that call.
  const bool follows_failure = last_failed_at_ != kNoTime && now - last_failed_at_ <= kPairWindow;
  return follows_failure && event.service == kUnknownLabel ? last_failed_service_ : event.service;
}

// Records that a line and an event were partners, and creates their link if it is new.
const HookedLogs::Link& HookedLogs::StrengthenLink(std::string_view log_service,
                                                   std::string_view hook_service) {
  auto link = std::ranges::find_if(links_, [&](const Link& known) {
    return known.log_service == log_service && known.hook_service == hook_service;
  });
  if (link == links_.end()) {
    if (links_.size() >= kMostLinks) links_.erase(links_.begin());
    link = links_.insert(links_.end(), {std::string(log_service), std::string(hook_service)});
  }
  link->trust = std::min(link->trust + 1, kMostTrust);
  return *link;
}

// The log's most trusted link, or null if none has a trust above 0.
const HookedLogs::Link* HookedLogs::BestLink(std::string_view log_service) const {
  const Link* best = nullptr;
  for (const Link& link : links_) {
    const int trust_to_beat = best != nullptr ? best->trust : 0;
    if (link.trust > trust_to_beat && link.log_service == log_service) best = &link;
  }
  return best;
}

// Drops the entries that found no partner in time, and lowers the trust of their services' links.
// `side` is the member of Link that holds the kind of service that `queue` has.
void HookedLogs::Expire(Queue& queue, std::string Link::*side, Time now) {
  for (; !queue.empty() && now - queue.front().arrived > kLongestWaitForPartner;
       queue.pop_front()) {
    for (Link& link : links_) {
      if (link.*side == queue.front().service)
        link.trust = std::max(link.trust - kCostOfNoPartner, -kMostTrust);
    }
  }
}

}  // namespace throttlewatch
