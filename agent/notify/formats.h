// The receivers' wire formats. Each is a row of data; one sender serves them all. Pure functions.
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
  Duration least_gap{};  // between two messages

  // For chats.
  std::string_view envelope;    // JSON
  std::string_view text_at;     // where in it the text goes, as a JSON pointer
  std::string_view error_code;  // the key of the answer that must be 0, even with HTTP 200
  size_t max_text_bytes = 0;
  std::array<std::string_view, 3> markup;  // what stands for & < > in text from logs
  Signature signature = Signature::kNone;
  std::string_view other_error_code;  // what older robots answer with in place of `error_code`
};

std::span<const Format> Formats();
const Format* FindFormat(std::string_view type);

// A webhook has two groups of alerts. Someone else usually pays the bills, so that news goes alone.
inline bool IsInBillingGroup(const Alert& alert) { return alert.Is(kOutOfCreditAlert); }

// One message about all of `alerts`, signed for `now`. `tls` is left for the caller to set. For a
// webhook, `firing_left_out` is how many more of its group are firing.
HttpCall BuildCall(const ReceiverOptions& receiver, const NotifyOptions& options,
                   const Alerts& alerts, Time now, size_t firing_left_out = 0);

}  // namespace throttlewatch
