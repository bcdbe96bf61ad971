// A ring buffer of notes (see notes.h) with a hash index. When it is full, a new note overwrites
// the oldest. Notes are searched newest first, by `group` or by `group` and `id`; the ring's owner
// decides what those two hashes mean. To remove a note, set its `count` to 0. Ingest thread only.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "count/notes.h"

namespace throttlewatch {

// What a search's callback answers for each note that it is shown.
enum class Choice {
  kSkip,
  kFallback,  // keep searching, but take this unless an older note is a kTake or a kFallback
  kTake,
  kStop,  // neither this note nor any older one will do
};

template <typename N>
class NoteRing {
 public:
  // A note can be found for `lifetime` after its arrival. The capacity is rounded up to a power of
  // two. Nothing is allocated until the first note is added.
  NoteRing(size_t capacity, Duration lifetime)
      : capacity_(std::bit_ceil(capacity)), lifetime_(lifetime) {}

  // Lets the ring double, until it has at least `most` slots, whenever it would otherwise overwrite
  // a note that is less than `span` old. That happens only in a storm of refusals.
  void GrowToCover(Duration span, size_t most) {
    span_to_cover_ = span;
    most_capacity_ = most;
  }

  // Returns true if it overwrote a note that was neither used up nor expired. Pointers from Find
  // are invalid afterwards.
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

  // Calls `choose` for the group's notes, newest first; with an `id`, only for those that have it.
  // Returns the first note that gets kTake, or else the oldest that got kFallback, or null. A
  // fallback is returned even if the search ended with kStop.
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
        // Unlink a used-up note, so that later searches need not pass over it.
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

  // Like Find, but excludes only the notes whose id contradicts `id`, where 0 means no id. With an
  // id, it tries the notes with the same id and then those with none. Without one, it tries all.
  template <typename Choose>
  N* FindCompatible(uint64_t group, uint64_t id, Time now, const Choose& choose) {
    if (id == 0) return Find(group, std::nullopt, now, choose);
    N* same = Find(group, id, now, choose);
    return same != nullptr ? same : Find(group, 0, now, choose);
  }

  // The notes to save, oldest first: those that are not used up and arrived at `since` or later. A
  // slow call's note is kept longer by the call's duration. Only the newest `most` are returned,
  // because notes would otherwise make up most of the state file.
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

  // Arrival times are moved forward by `downtime`, so that notes do not expire while the agent is
  // down: the line that a note waits for may be the next one read. Restored counts may have been
  // shown already, so they are marked as unable to move.
  void Restore(const std::vector<N>& saved, Duration downtime) {
    for (N note : saved) {
      note.arrived += downtime;
      note.snapshots = 0;
      Add(note);
    }
  }

 private:
  // Bounds the time that one line can spend on a search, however long a chain has grown.
  static constexpr int kMaxSteps = 4096;

  // Notes are numbered from 1 as they are added. Each is in two hash chains, one by group and one
  // by group and id, and links to the next older note in each. A link to a note that has been
  // overwritten is recognised by its number and ends the chain, so overwriting needs no unlinking.
  struct Link {
    uint64_t number : 48 = 0;
    // A 16-bit Bloom filter of the keys in the rest of the chain. Most searches find nothing, and
    // this lets them end without a cache miss on a slot.
    uint64_t marks : 16 = 0;
  };
  struct Slot {
    N note;
    std::array<Link, 2> older;  // in the chain by group, and in the chain by group and id
  };

  // A backlog arrives all at once, so age is measured by the lines' own times where both have one.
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

  // A key's bit in Link::marks. It comes from the hash's top 4 bits, as the bucket uses the lowest.
  static uint16_t MarkOf(uint64_t group, std::optional<uint64_t> id) {
    return static_cast<uint16_t>(1U << ((group ^ id.value_or(0)) >> 60));
  }

  // The link's filter, or 0 if the link is empty or its note has been overwritten.
  uint16_t MarksAfter(Link link) const { return link.number + capacity_ > added_ ? link.marks : 0; }

  // Makes the newest note the head of a chain, and returns the link to the rest.
  Link PutFirst(uint64_t group, std::optional<uint64_t> id) {
    constexpr uint64_t kNumberMask = (uint64_t{1} << 48) - 1;
    Link& head = heads_[Bucket(group, id)];
    const auto marks = static_cast<uint16_t>(MarksAfter(head) | MarkOf(group, id));
    return std::exchange(head, {added_ & kNumberMask, marks});
  }

  size_t Bucket(uint64_t group, std::optional<uint64_t> id) const {
    assert(std::has_single_bit(capacity_));
    return id ? capacity_ + ((group ^ *id) & (capacity_ - 1)) : group & (capacity_ - 1);
  }

  size_t capacity_;
  Duration lifetime_;
  Duration span_to_cover_{};
  size_t most_capacity_ = 0;
  uint64_t added_ = 0;  // the number of the newest note
  std::vector<Slot> slots_;
  std::vector<Link> heads_;  // `capacity_` buckets by group, then as many by group and id
};

}  // namespace throttlewatch
