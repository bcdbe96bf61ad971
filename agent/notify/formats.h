// Builds the HTTP request that tells a receiver about alerts. Each type of receiver is one row of a
// table, so that one sender serves them all. Pure functions.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "alert/alert.h"
#include "http/client.h"
#include "notify/options.h"

namespace throttlewatch {

struct Format {
  enum class Body : uint8_t { kAlertmanagerApi, kWebhook, kChat };
  enum class Signature : uint8_t { kNone, kInQuery, kInBody };

  std::string_view type;
  Body body = Body::kChat;
  Duration least_gap{};  // between two messages, to stay within the service's own rate limit

  // For chats.
  std::string_view envelope;    // the JSON body, without the text
  std::string_view text_at;     // where in it the text goes, as a JSON pointer
  std::string_view error_code;  // a key of the reply; unless it is 0, even HTTP 200 is a failure
  size_t max_text_bytes = 0;
  std::array<std::string_view, 3> markup;  // the replacements for & < > in text from logs
  Signature signature = Signature::kNone;
  std::string_view other_error_code;  // what older robots answer with in place of `error_code`
};

std::span<const Format> Formats();
const Format* FindFormat(std::string_view type);

// A webhook's alerts are sent in two groups. Billing alerts have their own, because the person who
// pays the bills is usually not the one who is on call.
inline bool IsInBillingGroup(const Alert& alert) { return alert.Is(kOutOfCreditAlert); }

// Builds one message about all of `alerts`, signed with the time `now`. The caller must set the
// result's `tls`. For a webhook, `firing_left_out` is how many alerts of the same group are firing
// but are not in `alerts`.
HttpCall BuildCall(const ReceiverOptions& receiver, const NotifyOptions& options,
                   const Alerts& alerts, Time now, size_t firing_left_out = 0);

}  // namespace throttlewatch
