#include "count/retellings.h"

#include <algorithm>
#include <cassert>

#include "common/hash.h"

namespace throttlewatch {
namespace {

// Lines about one attempt follow each other closely, so few attempts need to be remembered.
constexpr size_t kMostAttempts = 4096;

// urllib3 announces a retry only after it has slept, for up to this long.
constexpr Duration kLongestSleep = std::chrono::minutes(2);

// A mention's "retrying in 2s" marks where the next attempt begins. A pause shorter than this is
// ignored, because two lines about the same attempt can easily be that far apart.
constexpr Duration kShortestPause = std::chrono::milliseconds(500);

// The ring can search by id. Notes of mentions are all given this id, and notes of records 0, so
// that MatchAndRemoveMention visits only mentions. Real request ids are kept in other fields.
constexpr uint64_t kMentionId = 1;

// An SDK that does not sleep first logs its "retrying" line within this time of the failure.
constexpr Duration kPromptRetryGap = std::chrono::seconds(1);

// Older attempts are not saved. Nearly all lines about an attempt come within this time, and to
// save every note for the rare late one would make the state file much larger.
constexpr Duration kSavedAttemptAge = 2 * kPairWindow;

// The decoder gives a wording only to mentions and libraries' lines. The program's own records all
// share one, so that two of them are never taken for the same attempt.
Wording WordingOf(const Event& event) {
  return event.wording.empty() ? Wording::OfFormat(0) : event.wording;
}

// The hash of the request id that the provider assigned, or 0 if the line has no such id.
uint64_t ProviderIdOf(const LoggedLine& line) {
  return line.event.id_owner == IdOwner::kProvider ? line.id : 0;
}

// 0 means that the line did not give the value, which contradicts nothing.
bool EqualOrUnknown(uint64_t a, uint64_t b) { return a == 0 || b == 0 || a == b; }

// A hash of the provider's host name, or 0 if the line does not identify the provider:
//
//   llm.example.com:8443            llm.example.com
//   10.0.0.7, or gateway            0, since it may be a proxy in front of any provider
//   sqs.eu-west-1.amazonaws.com     amazonaws.com, since AWS's errors do not name the exact host
uint32_t ProviderOf(const Event& event) {
  constexpr std::string_view kAws = "amazonaws.com";
  std::string_view host = LabelValue(event.labels, kProviderLabel);
  host = host.substr(0, host.find(':'));
  if (!Contains(host, ".") || IsDigit(host.back())) return 0;
  if (host.ends_with(kAws)) host = kAws;
  return static_cast<uint32_t>(Hash(host)) | 1;
}

// Whether the api came from a URL with both a host and a path, such as llm.example.com/chat.
bool NamesEndpoint(const Event& event) {
  return event.named_by_url && !event.name.starts_with('/') && Contains(event.name, "/");
}

// False if the two lines name different providers or different provider-assigned request ids, or if
// both are mentions with a full URL and those belong to different callers.
bool CouldBeSameCall(const LoggedLine& line, const SeenAttempt& earlier) {
  const bool other_endpoint = earlier.Has(kNamedEndpoint) && NamesEndpoint(line.event) &&
                              line.event.witness == Witness::kMention &&
                              earlier.caller != line.caller.family;
  return !other_endpoint && EqualOrUnknown(ProviderOf(line.event), earlier.provider) &&
         EqualOrUnknown(ProviderIdOf(line), earlier.provider_id);
}

// Judges by time alone whether `line` can be about the attempt `earlier`. Returns kTake if it can,
// kSkip if it cannot, and kStop if no older note can match either.
//
// The lines' own timestamps decide where both have one, because a backlog arrives all at once.
// Otherwise their arrival times do.
Choice ChooseByTimeGap(const LoggedLine& line, const SeenAttempt& earlier) {
  const Duration arrival_gap = line.now - earlier.arrived;
  const std::optional<Duration> logged_gap = line.TimeAfter(earlier);
  // The earlier line may have been stamped when its call began, so allow for the call's duration.
  const Duration max_gap = kPairWindow + std::chrono::seconds(earlier.seconds_taken);
  // Notes are in order of arrival, and loggers buffer, so an older note may have a later timestamp.
  // The search ends only when the gap is more than buffering can explain.
  if (logged_gap && *logged_gap > max_gap)
    return *logged_gap > kLongestDelay ? Choice::kStop : Choice::kSkip;
  // A line with no timestamp, as in a stack trace, borrows that of an earlier line. That time may
  // be long past, so arrival must show that the two lines are close.
  if (logged_gap && !line.event.time_is_borrowed && !earlier.Has(kTimeBorrowed)) {
    // After "retrying in 2s", what is logged 2 seconds later is about the next attempt.
    if (earlier.pause > Duration{} && *logged_gap >= earlier.pause) return Choice::kSkip;
    return *logged_gap >= -kPairWindow && arrival_gap <= kLongestDelay ? Choice::kTake
                                                                       : Choice::kSkip;
  }
  // A mention with its own timestamp starts a new log message. It is therefore not a continuation
  // of an earlier error that had no timestamp and no record. For example, a bare traceback that is
  // followed by "10:00:01 ERROR job failed: 429" is two refusals.
  const bool begins_message = line.logged() != kNoTime && !line.event.time_is_borrowed;
  if (begins_message && earlier.logged == kNoTime && earlier.Has(kOnlyMentioned) &&
      line.event.witness == Witness::kMention) {
    return Choice::kSkip;
  }
  return arrival_gap <= kPairWindow ? Choice::kTake : Choice::kStop;
}

size_t CountWordings(const SeenAttempt& attempt) {
  return std::count_if(attempt.wordings.begin(), attempt.wordings.end(),
                       [](const Wording& wording) { return !wording.empty(); });
}

// Whether a line with this wording can join the attempt. A new wording can, if there is a free
// slot. A wording that the attempt already has cannot, with one exception for a note that stands
// for several attempts: its latest wording may repeat until it has covered them all.
//
//   api_request  status 429  event_count 2     2 refusals
//   job failed: Error code: 429                the first of them
//   job failed: Error code: 429                the second
//   job failed: Error code: 429                a third refusal
bool CanAcceptWording(const SeenAttempt& attempt, const Wording& wording) {
  const size_t count = CountWordings(attempt);
  for (size_t i = 0; i < count; ++i) {
    if (attempt.wordings[i].IsLike(wording)) return i + 1 == count && attempt.awaited > 0;
  }
  return count < attempt.wordings.size();
}

// The note for an attempt that only `line` has reported so far.
SeenAttempt AttemptOf(const LoggedLine& line, const Note& note, uint64_t group) {
  SeenAttempt attempt{note, line.caller.family, line.own_id, ProviderIdOf(line)};
  attempt.provider = ProviderOf(line.event);
  attempt.group = group;
  attempt.id = 0;  // see kMentionId
  attempt.wordings[0] = WordingOf(line.event);
  return attempt;
}

// A record is compared only with records of the same family and status.
uint64_t RecordGroup(const LoggedLine& line) { return Hash(line.event.status, line.caller.family); }

// A failure is compared with all failures of its service. The namespace is part of the key, because
// services with one name in two Kubernetes namespaces are different programs.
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

// Notes in `attempt` that `line` has reported it too, and returns the copy that the Take functions
// promise. `attempt` is null if the search found nothing; otherwise CanAcceptWording must hold.
std::optional<SeenAttempt> Retellings::AttachLine(SeenAttempt* attempt, const LoggedLine& line,
                                                  uint64_t most) {
  if (attempt == nullptr) return std::nullopt;
  last_matched_ = attempt;
  const Event& event = line.event;
  const size_t count = CountWordings(*attempt);
  if (count == 0 || !attempt->wordings[count - 1].IsLike(WordingOf(event))) {
    assert(count < attempt->wordings.size());
    attempt->wordings[count] = WordingOf(event);
    attempt->awaited = attempt->count;
  }
  SeenAttempt before = *attempt;
  before.count = std::min(most, attempt->awaited);
  attempt->awaited -= before.count;
  // The flags apply to all the note's attempts, so add them only once this wording has covered all.
  if (attempt->awaited == 0) attempt->flags |= AddedFlags(event);
  if (event.attempt > 0) attempt->flags |= kRetryJudged;
  if (attempt->provider == 0) attempt->provider = ProviderOf(event);
  if (attempt->provider_id == 0) attempt->provider_id = ProviderIdOf(line);
  return before;
}

std::optional<SeenAttempt> Retellings::MatchRecord(const LoggedLine& line, uint64_t most) {
  const Wording wording = WordingOf(line.event);
  SeenAttempt* found =
      records_.Find(RecordGroup(line), std::nullopt, line.now, [&](const SeenAttempt& earlier) {
        // The note `earlier` was created by a line with this same wording. That line searched all
        // the older notes and matched none, so this one would match none either.
        if (earlier.wordings[0].IsLike(wording)) return Choice::kStop;
        return CanAcceptWording(earlier, wording) ? ChooseByTimeGap(line, earlier) : Choice::kSkip;
      });
  return AttachLine(found, line, most);
}

void Retellings::RememberRecord(const LoggedLine& line, const Note& note) {
  records_.Add(AttemptOf(line, note, RecordGroup(line)));
}

// With concurrent calls, several failures may fit the mention. It takes the newest that is a likely
// match (kTake). If there is none, it takes the oldest that is a possible match (kFallback), since
// the mention would otherwise count as a further refusal.
std::optional<SeenAttempt> Retellings::MatchFailure(const LoggedLine& line, uint64_t most,
                                                    Reach reach) {
  const Event& event = line.event;
  const Wording wording = WordingOf(event);
  SeenAttempt* found =
      failures_.Find(FailureGroup(line), std::nullopt, line.now, [&](const SeenAttempt& earlier) {
        const bool same_caller = earlier.caller == line.caller.family;
        // As in MatchRecord, the line that created `earlier` has already searched the older notes.
        if (earlier.wordings[0].IsLike(wording) && same_caller) return Choice::kStop;
        const Choice by_time = ChooseByTimeGap(line, earlier);
        if (by_time != Choice::kTake) return by_time;
        if (!CanAcceptWording(earlier, wording) || !CouldBeSameCall(line, earlier) ||
            (reach == Reach::kOwnCaller && !same_caller)) {
          return Choice::kSkip;
        }
        // A failure is only a second choice if it was about billing and the mention is not. The
        // same goes if it was counted for another model or key, which is known only for a hook's or
        // a span's mention.
        const bool is_other_row = line.caller.row != 0 && line.caller.row != earlier.row;
        if (is_other_row || (earlier.Has(kOutOfCredit) && !event.out_of_credit)) {
          return Choice::kFallback;
        }
        // An exception is more likely about a failure that is not being retried.
        if (earlier.Has(kRefused))
          return earlier.Has(kRetryAnnounced) ? Choice::kFallback : Choice::kTake;
        // `earlier` failed, but is not known to be a refusal. If the mention gives a status, the
        // two must have the same one.
        if (!event.status_is_assumed) {
          return event.status == earlier.status ? Choice::kTake : Choice::kSkip;
        }
        // Otherwise prefer a status that providers use for rate limits: of a 404 and a 403 at the
        // same moment, the 403 is the refusal.
        return IsUsedForRefusals(earlier.status) ? Choice::kTake : Choice::kFallback;
      });
  return AttachLine(found, line, most);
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

std::optional<SeenAttempt> Retellings::MatchAndRemoveMention(const LoggedLine& line,
                                                             uint64_t most) {
  const Event& event = line.event;
  // A mention is about a rate limit or billing, so it cannot explain a failure such as a 404.
  if (!event.refused && !IsUsedForRefusals(event.status) && event.status != kPaymentRequired)
    return std::nullopt;
  SeenAttempt* found =
      failures_.Find(FailureGroup(line), kMentionId, line.now, [&](const SeenAttempt& earlier) {
        const Choice by_time = ChooseByTimeGap(line, earlier);
        if (by_time != Choice::kTake) return by_time;
        const bool status_agrees =
            event.refused || earlier.Has(kStatusAssumed) || earlier.status == event.status;
        return status_agrees && CouldBeSameCall(line, earlier) ? Choice::kTake : Choice::kSkip;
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
        const Choice by_time = ChooseByTimeGap(line, earlier);
        return by_time == Choice::kTake && earlier.caller != line.caller.family ? Choice::kSkip
                                                                                : by_time;
      });
}

SeenAttempt* Retellings::FindGivenUp(const LoggedLine& line) {
  return failures_.Find(
      FailureGroup(line), std::nullopt, line.now, [&](const SeenAttempt& earlier) {
        const Choice by_time = ChooseByTimeGap(line, earlier);
        if (by_time != Choice::kTake) return by_time;
        // Each `retry_exhausted` event ends one call, so skip a failure that has had its event.
        const bool is_its_call =
            earlier.caller == line.caller.family && EqualOrUnknown(line.own_id, earlier.own_id);
        return is_its_call && !earlier.Has(kGiveUpNamed) ? Choice::kTake : Choice::kSkip;
      });
}

// Prefers the newest failure that no exception has followed, since an exception usually ends its
// call. Some programs log an exception after every attempt, though. So if no other failure fits, it
// takes the newest one with an exception, provided that it failed within kPromptRetryGap. Once it
// has such a candidate, it looks no further back than that for a better one.
SeenAttempt* Retellings::FindRetried(const LoggedLine& line) {
  SeenAttempt* with_exception = nullptr;
  SeenAttempt* found =
      failures_.Find(FailureGroup(line), std::nullopt, line.now, [&](SeenAttempt& earlier) {
        constexpr int kFirstServerError = 500;
        const Duration gap = line.TimeAfter(earlier).value_or(line.now - earlier.arrived);
        if (gap > (with_exception != nullptr ? kPromptRetryGap : kLongestSleep))
          return Choice::kStop;
        const bool is_retryable = earlier.Has(kRefused) || IsUsedForRefusals(earlier.status) ||
                                  earlier.status >= kFirstServerError;
        if (!is_retryable || earlier.Has(kRetryAnnounced)) return Choice::kSkip;
        if (!earlier.Has(kExceptionFollowed))
          return earlier.Has(kGaveUp) ? Choice::kSkip : Choice::kTake;
        if (with_exception == nullptr && gap <= kPromptRetryGap) with_exception = &earlier;
        return Choice::kSkip;
      });
  return found != nullptr ? found : with_exception;
}

void Retellings::Export(Time now, SavedMatches& saved) const {
  saved.records = records_.Export(now - kSavedAttemptAge, kMostSavedOthers);
  saved.failures = failures_.Export(now - kSavedAttemptAge, kMostSavedOthers);
}

void Retellings::Restore(const SavedMatches& saved, Duration downtime) {
  records_.Restore(saved.records, downtime);
  failures_.Restore(saved.failures, downtime);
}

}  // namespace throttlewatch
