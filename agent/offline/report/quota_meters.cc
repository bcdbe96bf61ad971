#include "offline/report/quota_meters.h"

#include "offline/print/words.h"

namespace throttlewatch {
namespace {

constexpr size_t kMostLimitsOfAQuota = 8;

// Two limits that were both in use this near the end belong to two keys or models.
constexpr Duration kStillInUse = std::chrono::minutes(1);

double TokenUsage::*TokensOf(std::string_view dimension) {
  if (!CountsTokens(dimension)) return nullptr;
  if (Contains(dimension, "input")) return &TokenUsage::input;
  return Contains(dimension, "output") ? &TokenUsage::output : &TokenUsage::all;
}

// A quota that has refused was full at the time, so its window is the shortest that held as much.
double WindowThatWasFull(const WindowPeaks& peaks, double limit) {
  constexpr double kNearlyFull = 0.9;
  for (const int64_t seconds : kUsualWindowSeconds) {
    if (peaks.Peak(Real(seconds)).used >= kNearlyFull * limit) return Real(seconds);
  }
  return kUnknown;
}

}  // namespace

bool CountsTokens(std::string_view dimension) { return Contains(dimension, "token"); }

QuotaMeters::Meter& QuotaMeters::Dimension::MeterOf(uint64_t caller) {
  if (meters.size() == 1) return meters.front();
  const auto own = meter_of_caller.find(caller);
  return meters[own != meter_of_caller.end() ? own->second : leaders_meter];
}

void QuotaMeters::Add(uint64_t caller, const Event& event, Time at, const Verdict& verdict) {
  if (Known(event.tokens.all) && tokens_.meters.empty()) tokens_.meters.emplace_back();
  for (const QuotaReading& reading : event.quotas) Read(caller, reading, at, event.refused);
  Measure(requests_, requests_.meters.front(), event, at, verdict);
  if (!tokens_.meters.empty()) Measure(tokens_, tokens_.meters.front(), event, at, verdict);
  for (Dimension& dimension : named_)
    Measure(dimension, dimension.MeterOf(caller), event, at, verdict);

  const uint64_t refused = verdict.rate_limited + verdict.in_default_dimension;
  if (refused == 0 || event.out_of_credit) return;
  const std::string_view blamed = RefusingDimension(event.quotas);
  for (Dimension& dimension : named_) {
    if (dimension.name != blamed && named_.size() > 1) continue;
    dimension.MeterOf(caller).blamed += Real(named_.size() > 1 ? refused : verdict.rate_limited);
  }
  requests_.meters[0].blamed += Real(verdict.rate_limited);
}

void QuotaMeters::TakeBack(const MovedCounts& moved, Time at) {
  const auto take_back = [&](Dimension& dimension) {
    Meter& meter = dimension.MeterOf(moved.from);
    meter.traffic.all -= Real(moved.requests);
    meter.traffic.some -= Real(moved.rate_limited);
    if (dimension.tokens != nullptr) return;
    meter.peaks.Add(at, {Real(moved.rate_limited) - Real(moved.requests),
                         Real(moved.retries) - Real(moved.requests)});
  };
  take_back(requests_);
  for (Dimension& dimension : named_) take_back(dimension);
}

void QuotaMeters::Read(uint64_t caller, const QuotaReading& reading, Time at, bool refused) {
  auto dimension = std::ranges::find(named_, reading.dimension, &Dimension::name);
  if (dimension == named_.end()) {
    if (named_.size() >= most_dimensions_) return;
    const auto tokens = TokensOf(reading.dimension);
    const bool has_history =
        tokens == nullptr || (tokens == &TokenUsage::all && !tokens_.meters.empty());
    const Dimension so_far = !has_history
                                 ? Dimension{.tokens = tokens, .meters = std::vector<Meter>(1)}
                             : tokens == nullptr ? requests_
                                                 : tokens_;
    dimension = named_.insert(named_.end(), so_far);
    dimension->name = reading.dimension;
    dimension->leader = caller;
    if (named_.size() > 1) dimension->meters[0].blamed = 0;
  }
  std::vector<Meter>& meters = dimension->meters;
  if (Known(reading.limit)) {
    auto meter = std::ranges::find_if(meters, [&](const Meter& known) {
      return known.limit == reading.limit || !Known(known.limit);
    });
    if (meter == meters.end()) {
      meter = meters.size() < kMostLimitsOfAQuota
                  ? meters.emplace(meters.end())
                  : std::ranges::min_element(meters, {}, &Meter::last);
      *meter = {.first = at};
    }
    meter->limit = reading.limit;
    dimension->meter_of_caller[caller] = meter - meters.begin();
    const bool leader_has_left = at - meters[dimension->leaders_meter].last > kStillInUse;
    if (refused || leader_has_left) dimension->leader = caller;
    if (dimension->leader == caller) dimension->leaders_meter = meter - meters.begin();
  }
  Meter& meter = dimension->MeterOf(caller);
  meter.last = at;
  meter.window.Read(reading, at);
  if (meter.limit > 0)
    meter.most_used = std::fmax(meter.most_used, 1 - reading.remaining / meter.limit);
}

void QuotaMeters::Measure(Dimension& dimension, Meter& meter, const Event& event, Time at,
                          const Verdict& verdict) {
  meter.traffic.all += Real(verdict.requests);
  meter.traffic.some += Real(verdict.rate_limited);
  const double accepted = Real(verdict.requests) - Real(verdict.rate_limited);
  const double calls = Real(verdict.requests) - Real(verdict.retries);
  if (dimension.tokens == nullptr) return meter.peaks.Add(at, {accepted, calls});

  const double each = event.tokens.*dimension.tokens;
  const double used = Known(each) ? each * Real(verdict.token_counts) : 0;
  dimension.tokens_seen += used;
  dimension.token_counts += Known(each) ? Real(verdict.token_counts) : 0;
  // A refused call's tokens are not logged. It is taken to have wanted as many as the others.
  const double usual =
      dimension.token_counts > 0 ? dimension.tokens_seen / dimension.token_counts : 0;
  meter.peaks.Add(at, {used, used + (calls - accepted) * usual});
}

Share QuotaMeters::Under(std::string_view dimension, double limit) const {
  const auto found = std::ranges::find(named_, dimension, &Dimension::name);
  if (found == named_.end()) return {};
  const auto meter = std::ranges::find(found->meters, limit, &Meter::limit);
  return meter != found->meters.end() ? meter->traffic : Share{};
}

QuotaStudy QuotaMeters::Study(const Dimension& dimension, const Meter& meter,
                              const LimiterFit& fit) {
  constexpr double kWindowWithNoLimit = 60;
  QuotaStudy study{dimension.name, meter.limit, meter.window.Guess(dimension.name)};
  study.refused = meter.blamed;
  if (!Known(study.window_seconds) && dimension.tokens == nullptr && Known(fit.window_seconds)) {
    if (!Known(study.limit)) study.limit = fit.limit;
    study.window_seconds = std::max(1.0, std::round(fit.window_seconds * study.limit / fit.limit));
  }
  if (!Known(study.window_seconds)) study.window_seconds = UsualWindow(dimension.name);
  if (!Known(study.window_seconds) && meter.blamed > 0 && !(meter.most_used < 1))
    study.window_seconds = WindowThatWasFull(meter.peaks, study.limit);
  if (!Known(study.window_seconds) && !Known(study.limit))
    study.window_seconds = kWindowWithNoLimit;

  if (Known(study.window_seconds) && (dimension.tokens == nullptr || dimension.token_counts > 0)) {
    const Usage peak = meter.peaks.Peak(study.window_seconds);
    study.peak = peak.used;
    study.needed = std::max(peak.used, peak.wanted);
  }
  // `remaining` also shows what others spent, but a bucket that refills all the time hardly dips.
  // It also stays low for a while after a limit is put back.
  const bool trusts_remaining = dimension.meters.size() == 1 || !Known(study.peak);
  const double use =
      std::fmax(Quotient(study.peak, study.limit), trusts_remaining ? meter.most_used : kUnknown);
  if (Known(use)) study.peak_use = std::clamp(use, 0.0, 1.0);
  return study;
}

QuotaStudy QuotaMeters::Study(const Dimension& dimension, const LimiterFit& fit) {
  const Meter& latest = dimension.meters[dimension.leaders_meter];
  QuotaStudy study = Study(dimension, latest, fit);
  for (const Meter& meter : dimension.meters) {
    if (&meter == &latest) continue;
    const bool takes_turns =
        latest.last - meter.last < kStillInUse && meter.last - latest.first > kStillInUse;
    if (takes_turns) {
      study.others.push_back(Study(dimension, meter, fit));
      continue;
    }
    study.refused += meter.blamed;
    // Callers slow down while they are refused, so demand may show best under an earlier limit.
    if (Known(study.needed))
      study.needed = std::max(study.needed, meter.peaks.Peak(study.window_seconds).wanted);
  }
  // Of limits that take turns, the fullest stands for the quota.
  for (size_t i = 0; i < study.others.size(); ++i) {
    if (!(study.others[i].peak_use > study.peak_use)) continue;
    std::vector<QuotaStudy> others = std::exchange(study.others, {});
    std::swap(study, others[i]);
    study.others = std::move(others);
  }
  return study;
}

std::vector<QuotaStudy> QuotaMeters::Study(const LimiterFit& fit) const {
  std::vector<QuotaStudy> studies;
  const bool names_tokens = std::ranges::any_of(named_, CountsTokens, &Dimension::name);
  if (named_.empty()) studies.push_back(Study(requests_, fit));
  for (const Dimension& dimension : named_) studies.push_back(Study(dimension, fit));
  if (!tokens_.meters.empty() && !names_tokens) studies.push_back(Study(tokens_, fit));
  return studies;
}

}  // namespace throttlewatch
