#include "status/bodies_in_flight.h"

#include <set>
#include <stdexcept>

namespace throttlewatch {
namespace {

using Steady = std::chrono::steady_clock;

constexpr size_t kMostContents = 6;
constexpr auto kStalledAfter = std::chrono::seconds(2);

}  // namespace

BodiesInFlight::More BodiesInFlight::Track(const void* content, More more) {
  const auto body = std::make_shared<Body>(Body{content, std::move(more), Steady::now()});
  bodies_.push_back(body);
  return [body](std::string& out) {
    if (!body->more) throw std::runtime_error("the client stalled");
    body->last_read = Steady::now();
    return body->more(out);
  };
}

bool BodiesInFlight::MakeRoom() {
  if (HasRoom()) return true;
  for (const auto& tracked : bodies_) {
    const auto body = tracked.lock();
    if (Steady::now() - body->last_read >= kStalledAfter) body->more = nullptr;
  }
  return HasRoom();
}

bool BodiesInFlight::HasRoom() {
  std::erase_if(bodies_, [](const auto& body) { return body.expired() || !body.lock()->more; });
  std::set<const void*> contents;
  for (const auto& body : bodies_) contents.insert(body.lock()->content);
  return contents.size() < kMostContents;
}

}  // namespace throttlewatch
