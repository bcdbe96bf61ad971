// Notes about recent lines, in bounded memory: the oldest makes way for the newest. A note can be
// found by its group, or by its group and id. Ingest thread only.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "count/notes.h"

namespace throttlewatch {

// What a search makes of one note.
enum class Choice {
  kSkip,
  kFallback,  // take it if no better one is found
  kTake,
  kStop,  // neither this note nor any older one will do
};

template <typename N>
class NoteRing {
 public:
  // A note lasts `lifetime` from its arrival. The capacity is rounded up to a power of two.
  NoteRing(size_t capacity, Duration lifetime)
      : capacity_(std::bit_ceil(capacity)), lifetime_(lifetime) {}

  // In a storm the ring may not hold `span` of notes. It then doubles, up to `most` notes.
  void GrowToCover(Duration span, size_t most) {
    span_to_cover_ = span;
    most_capacity_ = most;
  }

  // Returns whether a note that still had time was pushed out.
  bool Add(const N& note) {
    if (capacity_ < most_capacity_ && WouldPushOutRecentNote(note)) Grow();
    if (slots_.empty()) {
      slots_.reserve(capacity_);
      heads_.resize(2 * capacity_);
    }
    if (slots_.size() < capacity_) slots_.emplace_back();
    Slot& slot = slots_[added_++ & (capacity_ - 1)];
    const bool pushed_out = slot.note.count > 0 && slot.note.arrived >= note.arrived - lifetime_;
    slot.note = note;
    slot.older = {PutFirst(note.group, std::nullopt), PutFirst(note.group, note.id)};
    return pushed_out;
  }

  // Asks `choose` about the group's notes, newest first; with an `id`, only about those that have
  // it. Returns the note that it takes, or else its last fallback, or null.
  template <typename Choose>
  N* Find(uint64_t group, std::optional<uint64_t> id, Time now, const Choose& choose) {
    if (slots_.empty()) return nullptr;
    const size_t chain = id ? 1 : 0;
    N* fallback = nullptr;
    Link* link = &heads_[Bucket(group, id)];
    const uint16_t mark = MarkOf(group, id);
    for (int steps = 0; (MarksAfter(*link) & mark) != 0 && steps < kMaxSteps; ++steps) {
      Slot& slot = slots_[(link->number - 1U) & (capacity_ - 1)];
      if (slot.note.arrived < now - lifetime_) break;
      if (slot.note.count == 0) {
        *link = slot.older[chain];
        continue;
      }
      if (slot.note.group == group && (!id || slot.note.id == *id)) {
        const Choice choice = choose(slot.note);
        if (choice == Choice::kTake) return &slot.note;
        if (choice == Choice::kStop) break;
        if (choice == Choice::kFallback) fallback = &slot.note;
      }
      link = &slot.older[chain];
    }
    return fallback;
  }

  // Two lines may be about one thing unless both have an id and they differ. An `id` of 0 is none.
  template <typename Choose>
  N* FindCompatible(uint64_t group, uint64_t id, Time now, const Choose& choose) {
    if (id == 0) return Find(group, std::nullopt, now, choose);
    N* same = Find(group, id, now, choose);
    return same != nullptr ? same : Find(group, 0, now, choose);
  }

  // The notes that are not used up and that a line arriving after `since` could still need, oldest
  // first. A slow call's note is needed for as much longer as the call took. Only the newest `most`
  // are given, since the notes would otherwise be most of each save.
  std::vector<N> Export(Time since, size_t most) const {
    std::vector<N> notes;
    for (uint64_t age = 1; age <= slots_.size() && notes.size() < most; ++age) {
      const N& note = slots_[(added_ - age) & (capacity_ - 1)].note;
      if (note.count > 0 && note.arrived + std::chrono::seconds(note.seconds_taken) >= since) {
        notes.push_back(note);
      }
    }
    std::reverse(notes.begin(), notes.end());
    return notes;
  }

  // The agent's `downtime` does not age a note: the line it waits for may be the next one read.
  void Restore(const std::vector<N>& saved, Duration downtime) {
    for (N note : saved) {
      note.arrived += downtime;
      note.snapshots = 0;
      Add(note);
    }
  }

 private:
  static constexpr int kMaxSteps = 4096;

  // Notes are numbered from 1. Each links to the one before it in two hash chains, and a link that
  // points further back than the ring is long ends its chain, so nothing need ever be unlinked.
  struct Link {
    uint64_t number : 48 = 0;
    // The marks of all the notes that it leads to. Most searches find nothing, and these spare them
    // a visit to a slot that is long out of the processor's cache.
    uint64_t marks : 16 = 0;
  };
  struct Slot {
    N note;
    std::array<Link, 2> older;
  };

  // A backlog arrives all at once, so the lines' own times decide where both have them.
  bool WouldPushOutRecentNote(const N& note) const {
    if (slots_.size() < capacity_) return false;
    const N& oldest = slots_[added_ & (capacity_ - 1)].note;
    const bool have_times = note.logged != kNoTime && oldest.logged != kNoTime;
    const Duration age = have_times ? note.logged - oldest.logged : note.arrived - oldest.arrived;
    return oldest.count > 0 && std::chrono::abs(age) < span_to_cover_;
  }

  [[gnu::noinline]] void Grow() {
    const std::vector<Slot> earlier = std::exchange(slots_, {});
    const uint64_t end = std::exchange(added_, 0);
    heads_.clear();
    capacity_ *= 2;
    for (uint64_t index = end - earlier.size(); index < end; ++index) {
      const N& note = earlier[index % earlier.size()].note;
      if (note.count > 0) Add(note);
    }
  }

  static uint16_t MarkOf(uint64_t group, std::optional<uint64_t> id) {
    return static_cast<uint16_t>(1U << ((group ^ id.value_or(0)) >> 60));
  }

  uint16_t MarksAfter(Link link) const { return link.number + capacity_ > added_ ? link.marks : 0; }

  // Makes the newest note the head of a chain, and returns the link to the rest.
  Link PutFirst(uint64_t group, std::optional<uint64_t> id) {
    constexpr uint64_t kNumberMask = (uint64_t{1} << 48) - 1;
    Link& head = heads_[Bucket(group, id)];
    const auto marks = static_cast<uint16_t>(MarksAfter(head) | MarkOf(group, id));
    return std::exchange(head, {added_ & kNumberMask, marks});
  }

  size_t Bucket(uint64_t group, std::optional<uint64_t> id) const {
    return id ? capacity_ + ((group ^ *id) & (capacity_ - 1)) : group & (capacity_ - 1);
  }

  size_t capacity_;
  Duration lifetime_;
  Duration span_to_cover_{};
  size_t most_capacity_ = 0;
  uint64_t added_ = 0;
  std::vector<Slot> slots_;
  std::vector<Link> heads_;
};

}  // namespace throttlewatch
