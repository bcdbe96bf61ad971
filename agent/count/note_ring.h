// Notes about recent lines, in fixed memory: the oldest makes way for the newest. A note can be
// found by its group, or by its group and id. Ingest thread only.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "common/time.h"

namespace throttlewatch {

struct Note {
  uint64_t group = 0;
  uint64_t id = 0;     // 0: the line had none
  uint64_t count = 0;  // 0: used up
  Time arrived = kNoTime;
  Time logged = kNoTime;
  Duration wait{};
  uint32_t snapshots = 0;  // how many had been taken when it arrived
  uint16_t flags = 0;
};

class NoteRing {
 public:
  enum class Choice { kSkip, kFallback, kTake, kStop };

  // A note lasts `lifetime` from its arrival. The capacity is rounded up to a power of two.
  NoteRing(size_t capacity, Duration lifetime);

  // Returns whether a note that still had time was pushed out.
  bool Add(const Note& note);

  // Asks `choose` about the group's notes, newest first; with an `id`, only about those that have
  // it. Returns the note that it takes, or else its last fallback, or null.
  template <typename Choose>
  Note* Find(uint64_t group, std::optional<uint64_t> id, Time now, const Choose& choose) {
    if (slots_.empty()) return nullptr;
    const size_t chain = id ? 1 : 0;
    Note* fallback = nullptr;
    uint64_t* link = &heads_[Bucket(group, id)];
    for (int steps = 0; *link + capacity_ > added_ && *link != 0 && steps < kMaxSteps; ++steps) {
      Slot& slot = slots_[(*link - 1) & (capacity_ - 1)];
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

  // The notes that are still of use, oldest first.
  std::vector<Note> Export(Time now) const;

 private:
  static constexpr int kMaxSteps = 4096;

  // Notes are numbered from 1. Each links to the one before it in two hash chains, and a link that
  // points further back than the ring is long ends its chain, so nothing need ever be unlinked.
  struct Slot {
    Note note;
    std::array<uint64_t, 2> older;
  };

  size_t Bucket(uint64_t group, std::optional<uint64_t> id) const {
    return id ? capacity_ + ((group ^ *id) & (capacity_ - 1)) : group & (capacity_ - 1);
  }

  size_t capacity_;
  Duration lifetime_;
  uint64_t added_ = 0;
  std::vector<Slot> slots_;
  std::vector<uint64_t> heads_;
};

}  // namespace throttlewatch
