// One provider's bad day, as its callers log it. Five services share a key, and the limit for their
// model falls from 900 to 120 a minute. Beside them are a healthy job that takes turns with two
// models and logs neither, and a service whose account is out of credit.
#pragma once

#include <array>
#include <deque>
#include <random>
#include <string>

namespace throttlewatch::test {

class Incident {
 public:
  static constexpr auto kServices =
      std::to_array<const char*>({"checkout", "mailer", "reports", "search", "support"});

  // `start` is in seconds since the epoch.
  explicit Incident(double start) : now_(start) {}

  void SetLimit(double per_minute) { limit_ = per_minute; }

  // The lines of the next few seconds.
  std::string Run(int seconds);

  // By the provider's own count, the calls whose last attempt it refused.
  int given_up() const { return given_up_; }

 private:
  struct Attempt {
    double at;
    const char* service;
    int number;
  };

  std::string Tick();
  std::string Try(const Attempt& attempt);
  std::string Line(const std::string& service, const std::string& members) const;

  double now_;
  int ticks_ = 0;
  double limit_ = 900;
  double tokens_ = 20;
  int given_up_ = 0;
  std::deque<Attempt> retries_;
  std::mt19937 random_{1};
};

}  // namespace throttlewatch::test
