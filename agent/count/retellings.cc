#include "count/retellings.h"

#include <algorithm>

#include "common/hash.h"

namespace throttlewatch {
namespace {

// Lines about one attempt follow each other closely, so few attempts need to be remembered.
constexpr size_t kMostAttempts = 4096;

// urllib3 announces a retry only after it has slept, for up to this long.
constexpr Duration kLongestSleep = std::chrono::minutes(2);

// Two lines about one refusal may well be further apart than a shorter pause.
constexpr Duration kShortestPause = std::chrono::milliseconds(500);

// Mentions have this id in the ring, so that a record can search them without passing over others.
constexpr uint64_t kMentionId = 1;

// An SDK says that it will retry within this time of the failure, unless it sleeps first.
constexpr Duration kAtOnce = std::chrono::seconds(1);

// All of a program's own records are of one kind.
Wording WordingOf(const Event& event) {
  return event.wording.empty() ? Wording::OfFormat(0) : event.wording;
}

uint64_t ProviderIdOf(const LoggedLine& line) {
  return line.event.id_owner == IdOwner::kProvider ? line.id : 0;
}

// Each of the values is 0 if its line did not give it.
bool Agree(uint64_t a, uint64_t b) { return a == 0 || b == 0 || a == b; }

// An address or a bare name may be a proxy in front of any provider, so it names none. AWS has a
// host for each service and region, and its SDKs' errors name none of them.
uint32_t ProviderOf(const Event& event) {
  constexpr std::string_view kAws = "amazonaws.com";
  std::string_view host = LabelValue(event.labels, kProviderLabel);
  host = host.substr(0, host.find(':'));
  if (!Contains(host, ".") || IsDigit(host.back())) return 0;
  if (host.ends_with(kAws)) host = kAws;
  return static_cast<uint32_t>(Hash(host)) | 1;
}

bool NamesEndpoint(const Event& event) {
  return event.named_by_url && !event.name.starts_with('/') && Contains(event.name, "/");
}

// Whether nothing that the two lines name shows them to be about different calls.
bool NamesAgree(const LoggedLine& line, const SeenAttempt& earlier) {
  const bool other_endpoint = earlier.Has(kNamedEndpoint) && NamesEndpoint(line.event) &&
                              line.event.witness == Witness::kMention &&
                              earlier.caller != line.caller.labels;
  return !other_endpoint && Agree(ProviderOf(line.event), earlier.provider) &&
         Agree(ProviderIdOf(line), earlier.provider_id);
}

// kTake if the two were written within a few seconds of each other.
Choice ChooseByCloseness(const LoggedLine& line, const SeenAttempt& earlier) {
  const Duration waited = line.now - earlier.arrived;
  const std::optional<Duration> after = line.TimeAfter(earlier);
  const Duration reach = kPairWindow + std::chrono::seconds(earlier.seconds_taken);
  if (after && *after > reach) return *after > kLongestDelay ? Choice::kStop : Choice::kSkip;
  // A borrowed time is only that of some earlier line, so it cannot show that two are close.
  if (after && !line.event.time_is_borrowed && !earlier.Has(kTimeBorrowed)) {
    // After "retrying in 2s", what is logged 2 seconds later is about the next attempt.
    if (earlier.pause > Duration{} && *after >= earlier.pause) return Choice::kSkip;
    return *after >= -kPairWindow && waited <= kLongestDelay ? Choice::kTake : Choice::kSkip;
  }
  // A line with its own time begins a message, so it does not go on with an error that had none.
  const bool begins_message = line.logged() != kNoTime && !line.event.time_is_borrowed;
  if (begins_message && earlier.logged == kNoTime && earlier.Has(kOnlyMentioned) &&
      line.event.witness == Witness::kMention) {
    return Choice::kSkip;
  }
  return waited <= kPairWindow ? Choice::kTake : Choice::kStop;
}

size_t CountWordings(const SeenAttempt& attempt) {
  return std::count_if(attempt.wordings.begin(), attempt.wordings.end(),
                       [](const Wording& wording) { return !wording.empty(); });
}

bool HasRoomFor(const SeenAttempt& attempt, const Wording& wording) {
  const size_t count = CountWordings(attempt);
  for (size_t i = 0; i < count; ++i) {
    if (attempt.wordings[i].IsLike(wording)) return i + 1 == count && attempt.awaited > 0;
  }
  return count < attempt.wordings.size();
}

SeenAttempt AttemptOf(const LoggedLine& line, const Note& note, uint64_t group) {
  SeenAttempt attempt{note, line.caller.labels, line.own_id, ProviderIdOf(line)};
  attempt.provider = ProviderOf(line.event);
  attempt.group = group;
  attempt.id = 0;
  attempt.wordings[0] = WordingOf(line.event);
  return attempt;
}

uint64_t RecordGroup(const LoggedLine& line) { return Hash(line.event.status, line.caller.labels); }

// One workload in two namespaces is two programs.
uint64_t FailureGroup(const LoggedLine& line) {
  const std::string_view name_space = LabelValue(line.event.labels, kNamespaceLabel);
  return Hash(line.event.service) ^ (name_space.empty() ? 0 : ~Hash(name_space));
}

}  // namespace

uint32_t AddedFlags(const Event& event) {
  return FlagsOf(event) & ~(kStatusAssumed | kTimeBorrowed);
}

Retellings::Retellings(size_t capacity)
    : records_(std::min(capacity, kMostAttempts), kLongestDelay),
      failures_(std::min(capacity, kMostAttempts), kLongestSleep) {
  failures_.GrowToCover(kPairWindow, capacity * kStormGrowth);
}

std::optional<SeenAttempt> Retellings::Retell(SeenAttempt* attempt, const LoggedLine& line,
                                              uint64_t most) {
  if (attempt == nullptr) return std::nullopt;
  last_taken_ = attempt;
  const Event& event = line.event;
  const size_t count = CountWordings(*attempt);
  if (count == 0 || !attempt->wordings[count - 1].IsLike(WordingOf(event))) {
    attempt->wordings[count] = WordingOf(event);
    attempt->awaited = attempt->count;
  }
  SeenAttempt before = *attempt;
  before.count = std::min(most, attempt->awaited);
  attempt->awaited -= before.count;
  if (attempt->awaited == 0) attempt->flags |= AddedFlags(event);
  if (event.attempt > 0) attempt->flags |= kRetryJudged;
  if (attempt->provider == 0) attempt->provider = ProviderOf(event);
  if (attempt->provider_id == 0) attempt->provider_id = ProviderIdOf(line);
  return before;
}

std::optional<SeenAttempt> Retellings::TakeRecord(const LoggedLine& line, uint64_t most) {
  const Wording wording = WordingOf(line.event);
  SeenAttempt* found =
      records_.Find(RecordGroup(line), std::nullopt, line.now, [&](const SeenAttempt& earlier) {
        // When this wording last counted, no older attempt had room for it.
        if (earlier.wordings[0].IsLike(wording)) return Choice::kStop;
        return HasRoomFor(earlier, wording) ? ChooseByCloseness(line, earlier) : Choice::kSkip;
      });
  return Retell(found, line, most);
}

void Retellings::RememberRecord(const LoggedLine& line, const Note& note) {
  records_.Add(AttemptOf(line, note, RecordGroup(line)));
}

std::optional<SeenAttempt> Retellings::TakeFailure(const LoggedLine& line, uint64_t most,
                                                   Reach reach) {
  const Event& event = line.event;
  const Wording wording = WordingOf(event);
  SeenAttempt* found =
      failures_.Find(FailureGroup(line), std::nullopt, line.now, [&](const SeenAttempt& earlier) {
        const bool same_caller = earlier.caller == line.caller.labels;
        if (earlier.wordings[0].IsLike(wording) && same_caller) return Choice::kStop;
        const Choice closeness = ChooseByCloseness(line, earlier);
        if (closeness != Choice::kTake) return closeness;
        if (!HasRoomFor(earlier, wording) || !NamesAgree(line, earlier) ||
            (reach == Reach::kOwnCaller && !same_caller)) {
          return Choice::kSkip;
        }
        const bool is_other_row = line.caller.row != 0 && line.caller.row != earlier.row;
        if (is_other_row || (earlier.Has(kOutOfCredit) && !event.out_of_credit)) {
          return Choice::kFallback;
        }
        // An exception is more likely about a failure that is not being retried.
        if (earlier.Has(kRefused))
          return earlier.Has(kRetryAnnounced) ? Choice::kFallback : Choice::kTake;
        if (!event.status_is_assumed) {
          return event.status == earlier.status ? Choice::kTake : Choice::kSkip;
        }
        // Of a 404 and a 403 at the same moment, the 403 is the refusal.
        return IsUsedForRefusals(earlier.status) ? Choice::kTake : Choice::kFallback;
      });
  return Retell(found, line, most);
}

void Retellings::RememberFailure(const LoggedLine& line, const Note& note,
                                 const SeenAttempt* mention) {
  SeenAttempt attempt = AttemptOf(line, note, FailureGroup(line));
  if (mention != nullptr) {
    attempt.wordings = mention->wordings;
    attempt.flags |= mention->flags & (kOutOfCredit | kGaveUp);
  }
  if (line.event.witness == Witness::kMention) {
    attempt.id = kMentionId;
    attempt.flags |= kOnlyMentioned;
    const double wait = line.event.retry_after_seconds;
    if (wait >= Seconds(kShortestPause)) attempt.pause = FromSeconds(wait);
    if (NamesEndpoint(line.event)) attempt.flags |= kNamedEndpoint;
  }
  failures_.Add(attempt);
}

std::optional<SeenAttempt> Retellings::TakeMention(const LoggedLine& line, uint64_t most) {
  const Event& event = line.event;
  if (!event.refused && !IsUsedForRefusals(event.status) && event.status != kPaymentRequired)
    return std::nullopt;
  SeenAttempt* found =
      failures_.Find(FailureGroup(line), kMentionId, line.now, [&](const SeenAttempt& earlier) {
        const Choice closeness = ChooseByCloseness(line, earlier);
        if (closeness != Choice::kTake) return closeness;
        const bool status_agrees =
            event.refused || earlier.Has(kStatusAssumed) || earlier.status == event.status;
        return status_agrees && NamesAgree(line, earlier) ? Choice::kTake : Choice::kSkip;
      });
  if (found == nullptr) return std::nullopt;
  SeenAttempt mention = *found;
  mention.count = std::min(most, found->count);
  found->count -= mention.count;
  return mention;
}

SeenAttempt* Retellings::LatestFailure(const LoggedLine& line) {
  return failures_.Find(
      FailureGroup(line), std::nullopt, line.now, [&](const SeenAttempt& earlier) {
        const Choice closeness = ChooseByCloseness(line, earlier);
        return closeness == Choice::kTake && earlier.caller != line.caller.labels ? Choice::kSkip
                                                                                  : closeness;
      });
}

SeenAttempt* Retellings::FindGivenUp(const LoggedLine& line) {
  return failures_.Find(
      FailureGroup(line), std::nullopt, line.now, [&](const SeenAttempt& earlier) {
        const Choice closeness = ChooseByCloseness(line, earlier);
        if (closeness != Choice::kTake) return closeness;
        const bool is_its_call =
            earlier.caller == line.caller.labels && Agree(line.own_id, earlier.own_id);
        return is_its_call && !earlier.Has(kGiveUpNamed) ? Choice::kTake : Choice::kSkip;
      });
}

// A failure that an exception has followed is taken only if it was just now, and is the only one.
SeenAttempt* Retellings::FindRetried(const LoggedLine& line) {
  SeenAttempt* with_exception = nullptr;
  SeenAttempt* found =
      failures_.Find(FailureGroup(line), std::nullopt, line.now, [&](SeenAttempt& earlier) {
        constexpr int kFirstServerError = 500;
        const Duration after = line.TimeAfter(earlier).value_or(line.now - earlier.arrived);
        if (after > (with_exception != nullptr ? kAtOnce : kLongestSleep)) return Choice::kStop;
        const bool is_retried = earlier.Has(kRefused) || IsUsedForRefusals(earlier.status) ||
                                earlier.status >= kFirstServerError;
        if (!is_retried || earlier.Has(kRetryAnnounced)) return Choice::kSkip;
        if (!earlier.Has(kExceptionFollowed))
          return earlier.Has(kGaveUp) ? Choice::kSkip : Choice::kTake;
        if (with_exception == nullptr && after <= kAtOnce) with_exception = &earlier;
        return Choice::kSkip;
      });
  return found != nullptr ? found : with_exception;
}

void Retellings::Export(Time now, SavedMatches& saved) const {
  // Only the latest can have lines that are still to be read.
  saved.records = records_.Export(now - 2 * kPairWindow, kMostSavedOthers);
  saved.failures = failures_.Export(now - 2 * kPairWindow, kMostSavedOthers);
}

void Retellings::Restore(const SavedMatches& saved, Duration downtime) {
  records_.Restore(saved.records, downtime);
  failures_.Restore(saved.failures, downtime);
}

}  // namespace throttlewatch
