#include "count/note_ring.h"

#include <bit>
#include <utility>

namespace throttlewatch {

NoteRing::NoteRing(size_t capacity, Duration lifetime)
    : capacity_(std::bit_ceil(capacity)), lifetime_(lifetime) {}

bool NoteRing::Add(const Note& note) {
  if (slots_.empty()) {
    slots_.reserve(capacity_);
    heads_.resize(2 * capacity_);
  }
  if (slots_.size() < capacity_) slots_.emplace_back();
  Slot& slot = slots_[added_++ & (capacity_ - 1)];
  const bool pushed_out = slot.note.count > 0 && slot.note.arrived >= note.arrived - lifetime_;
  slot.note = note;
  slot.older = {std::exchange(heads_[Bucket(note.group, std::nullopt)], added_),
                std::exchange(heads_[Bucket(note.group, note.id)], added_)};
  return pushed_out;
}

std::vector<Note> NoteRing::Export(Time now) const {
  std::vector<Note> notes;
  for (uint64_t index = added_ - slots_.size(); index < added_; ++index) {
    const Note& note = slots_[index & (capacity_ - 1)].note;
    if (note.count > 0 && note.arrived >= now - lifetime_) notes.push_back(note);
  }
  return notes;
}

}  // namespace throttlewatch
