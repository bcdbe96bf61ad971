#include "decode/span_links.h"

#include "common/hash.h"
#include "common/number.h"
#include "common/text.h"

namespace throttlewatch {

void SpanLinks::Learn(const OtlpRecord& span, const SpanFacts& facts) {
  constexpr size_t kLongestModel = 256;
  if (!facts.model.empty() && span.span != 0) {
    model_calls_.Set(span.span,
                     {ValidUtf8(facts.model.substr(0, kLongestModel)),
                      ParseAmount(facts.input_tokens), ParseAmount(facts.output_tokens)});
  }
  const bool is_attempt = span.kind == OtlpRecord::Kind::kClientSpan && facts.HasStatus();
  if (is_attempt && span.parent != 0 && attempts_under_.Find(span.parent) == nullptr) {
    attempts_under_.Set(span.parent, 1);
  }
}

int SpanLinks::NumberAttempt(const OtlpRecord& attempt, const SpanFacts& facts) {
  if (attempt.parent == 0 || facts.url.empty()) return 0;
  const uint64_t request = Hash(facts.url, Hash(facts.method, attempt.parent));
  const Failure* failure = failures_.Find(request);
  const bool is_retry = failure != nullptr && failure->end_ns <= attempt.start_ns;
  const int number = is_retry ? failure->attempt + 1 : 1;
  if (is_retry) {
    attempts_under_.Set(attempt.parent, number);
    failures_.Erase(request);
  }
  if (facts.MayBeRetried()) failures_.Set(request, {number, attempt.end_ns});
  constexpr size_t kLongestUrl = 256;
  const std::string_view url = facts.url.substr(0, facts.url.find('?'));
  if (!facts.http_status.starts_with('2') && url.size() <= kLongestUrl) {
    failed_urls_.Set(attempt.parent, ValidUtf8(url));
  }
  return is_retry ? number : 0;
}

void SpanLinks::NoteModel(uint64_t caller, const std::string& model) {
  const ModelsSeen* seen = models_.Find(caller);
  if (seen == nullptr) {
    models_.Set(caller, {model});
  } else if (!seen->only_model.empty() && seen->only_model != model) {
    models_.Set(caller, {});
  }
}

}  // namespace throttlewatch
