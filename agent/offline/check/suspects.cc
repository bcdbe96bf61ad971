#include "offline/check/suspects.h"

#include <algorithm>

#include "common/text.h"
#include "offline/check/refusal_guess.h"

namespace throttlewatch {
namespace {

// A program often logs "backing off" within this many lines of the refusal itself.
constexpr uint64_t kLinesBesideRefusal = 2;
constexpr size_t kMostSuspectKinds = 16;
// Drafting a format takes many times as long as decoding, so only this many lines are examined.
constexpr uint64_t kMostLinesExamined = 2000;

}  // namespace

void SuspectFinder::OnRefusal(uint64_t line) {
  Settle(line);
  for (const Waiting& waiting : waiting_) ++kinds_[waiting.kind].beside_refusals;
  waiting_.clear();
  explained_until_ = line + kLinesBesideRefusal;
}

bool SuspectFinder::OnUncounted(size_t log, uint64_t line, std::string_view text) {
  OnOtherLine(line);
  if (text.empty() || IsBlank(text.front())) {
    // An indented line continues a stack trace. If that belongs to a counted refusal, so do the
    // lines just after it.
    if (line <= explained_until_) explained_until_ = line + kLinesBesideRefusal;
    return false;
  }
  if (examined_ == kMostLinesExamined || !MayLookLikeRefusal(text)) return false;
  ++examined_;
  const std::optional<FormatDraft> draft = DraftFormatFor(text);
  if (!draft) return false;
  auto kind = std::find_if(kinds_.begin(), kinds_.end(),
                           [&](const Suspect& known) { return known.draft == *draft; });
  if (kind == kinds_.end()) {
    if (kinds_.size() == kMostSuspectKinds) return false;
    kind = kinds_.insert(kind, {*draft});
  }
  if (line <= explained_until_) {
    ++kind->beside_refusals;
    return false;
  }
  waiting_.push_back({static_cast<size_t>(kind - kinds_.begin()), log, line});
  return kind->count == 0;
}

void SuspectFinder::Settle(uint64_t line) {
  while (!waiting_.empty() && waiting_.front().line + kLinesBesideRefusal < line) {
    const Waiting& waiting = waiting_.front();
    Suspect& kind = kinds_[waiting.kind];
    if (kind.count++ == 0) {
      kind.log = waiting.log;
      kind.line = waiting.line;
    }
    waiting_.erase(waiting_.begin());
  }
}

void SuspectFinder::EndLog() {
  Settle(UINT64_MAX);
  explained_until_ = 0;
}

std::vector<Suspect> SuspectFinder::Take() {
  // A kind of line that usually stands beside a counted refusal only repeats it.
  std::erase_if(kinds_, [](const Suspect& kind) { return kind.count <= kind.beside_refusals; });
  for (Suspect& kind : kinds_) kind.count_is_partial = examined_ == kMostLinesExamined;
  std::sort(kinds_.begin(), kinds_.end(), [](const Suspect& a, const Suspect& b) {
    return std::tie(b.count, a.log, a.line) < std::tie(a.count, b.log, b.line);
  });
  return std::move(kinds_);
}

}  // namespace throttlewatch
