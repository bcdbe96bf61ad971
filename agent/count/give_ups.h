// Decides whether an exception that follows a refusal means that the call was given up.
//
//   httpx: HTTP Request: POST https://llm.example.com/chat "HTTP/1.1 429 ..."
//   openai: Retrying request to /chat in 1.7 seconds
//   httpx: HTTP Request: POST https://llm.example.com/chat "HTTP/1.1 429 ..."
//   worker: job failed: openai.RateLimitError: Error code: 429                     given up
//
// Some programs log an exception after every attempt, even one that they go on to retry. So for
// each service and each wording of an exception (see event/wording.h), this keeps a "habit": how
// often the exception was seen, and how often a retry followed. An exception that is often followed
// by a retry does not end a call. Ingest thread only; bounded memory.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <string_view>
#include <vector>

#include "count/notes.h"
#include "event/event.h"

namespace throttlewatch {

class GiveUps {
 public:
  // `mention` is an exception about `failure`, which a record has already counted. Updates the
  // exception's habit, and returns whether the call was given up.
  bool EndsCall(const Event& mention, const Note& failure);

  // A library of this service has said that it will retry. `failure` is the one it means, or null.
  void NoteRetry(std::string_view service, const SeenAttempt* failure);

  std::vector<ExceptionHabit> Export() const;
  void Restore(const std::vector<ExceptionHabit>& saved);

 private:
  ExceptionHabit& HabitOf(uint64_t key);

  // Besides the habits, it has an empty entry under the hash of each service that has logged a
  // "retrying" line.
  boost::unordered_flat_map<uint64_t, ExceptionHabit> habits_;
};

}  // namespace throttlewatch
