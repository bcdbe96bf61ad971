// The vocabulary of refusals, as patterns on MaskedText::masked(). refusal_text.cc says how they
// are combined. They are compiled when first needed and never change, so any thread may use them.
#pragma once

#include <re2/re2.h>

namespace throttlewatch {

struct RefusalPatterns {
  static const RefusalPatterns& Get();

  // The number 429 is a status if the words before it or after it say so.
  RE2 number_429;
  RE2 status_before;
  RE2 status_after;
  // "got 429" is one only if no noun follows, as in "got 429 rows".
  RE2 answer_before;
  RE2 answer_after;
  // It is not a status if it is part of a list, a longer number or a measure.
  RE2 other_number_before;
  RE2 other_number_after;

  RE2 phrase;
  RE2 error_type;
  RE2 possible_code;
  RE2 code_before;
  RE2 resource_exhausted;
  RE2 other_exhaustion;
  RE2 masked_url;
  RE2 page_on_limits;  // on the original text
  RE2 failure_then_link;

  // What stands next to a sign, or in it, and takes its meaning away.
  RE2 did_not_happen;
  RE2 denial;
  RE2 counter_after;

  // What shows that the whole text is about something else.
  RE2 not_a_call;
  RE2 own_limiter;
  RE2 providers_words;  // which outweigh own_limiter

  RE2 other_status;  // its group is the status

 private:
  RefusalPatterns();
};

}  // namespace throttlewatch
