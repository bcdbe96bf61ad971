// Decides whether an exception that follows a refusal means that the call was given up.
//
//   httpx: HTTP Request: POST https://llm.example.com/chat "HTTP/1.1 429 ..."
//   openai: Retrying request to /chat in 1.7 seconds
//   httpx: HTTP Request: POST https://llm.example.com/chat "HTTP/1.1 429 ..."
//   worker: job failed: openai.RateLimitError: Error code: 429                     given up
//
// Some programs log an exception after every attempt, the first included. So it remembers, for each
// wording in each service, how often a retry came all the same. Ingest thread only; bounded memory.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <string_view>
#include <vector>

#include "count/notes.h"
#include "event/event.h"

namespace throttlewatch {

class GiveUps {
 public:
  // `mention` tells of a failure that a record has told of. Returns whether it ends the call.
  bool EndsCall(const Event& mention, const Note& failure);

  // A library of this service has said that it will retry. `failure` is the one it means, or null.
  void NoteRetry(std::string_view service, const SeenAttempt* failure);

  std::vector<ExceptionHabit> Export() const;
  void Restore(const std::vector<ExceptionHabit>& saved);

 private:
  ExceptionHabit& HabitOf(uint64_t key);

  // A service that announces its retries has an entry under its name alone.
  boost::unordered_flat_map<uint64_t, ExceptionHabit> habits_;
};

}  // namespace throttlewatch
