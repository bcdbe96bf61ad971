// The table of callers, and which of them a line belongs to. That is usually the one with the
// line's own labels. It is another if the line's path has been folded, or if the line leaves out a
// label that its caller's successes have:
//
//   api_request  api chat  model m  status 200     the caller with model m
//   api_request  api chat           status 429     the same, or it would read as 0% refused
//
// Ingest thread only; TallyOptions bounds it.
#pragma once

#include "count/path_folder.h"
#include "count/row_table.h"

namespace throttlewatch {

// How the `provider`, `model` and `key_id` of a line stand to those of a caller.
enum class LabelFit { kSame, kLineHasFewer, kLineHasMore, kConflict };

LabelFit FitOf(const Event& event, const Caller& caller);

class Callers {
 public:
  struct Choice {
    Caller* caller = nullptr;  // null: the line's own, which has yet to be made
    // Callers that it could belong to log their successes. So its own has no true ratio.
    bool is_ambiguous = false;
  };

  // `options` must outlive it.
  explicit Callers(const TallyOptions& options) : options_(options), table_(options) {}

  RowTable<Caller>& table() { return table_; }

  // The caller with the event's own labels, whose key is `row`, or null.
  Caller* FindOwn(uint64_t row, const Event& event) {
    Caller* caller = table_.Find(row);
    return caller != nullptr || !event.name_has_path ? caller : FindFolded(event);
  }

  // For anything but a success. `own` is what FindOwn gave.
  Choice Choose(Caller* own, const Event& event, Time now);

  // Makes the event's own caller. `scrapes` is that of the totals. Other callers may go.
  Caller& Admit(const Event& event, Time now, uint64_t scrapes);

  // Whether lines of a library are known for any caller that the event may share an attempt with.
  bool HaveLibraryLines(const Caller* own, const Event& event);

  // Where the counts of a caller that has gone are now, or null.
  const Caller* SuccessorOf(const Row& row);

  std::vector<uint64_t> folded_places() const { return paths_.Export(); }
  void Restore(std::vector<Caller> callers, const std::vector<uint64_t>& folded_places);

 private:
  std::string_view NameOf(const Event& event);
  std::span<Caller* const> FamilyOf(const Event& event);
  Caller* FindFolded(const Event& event);
  Caller* AdoptUnlabelled(const Event& event);
  void MergeFoldedRows(Time now, uint64_t scrapes);
  Caller& Relabel(const Caller& caller, Caller relabelled);

  const TallyOptions& options_;
  RowTable<Caller> table_;
  PathFolder paths_;
};

}  // namespace throttlewatch
