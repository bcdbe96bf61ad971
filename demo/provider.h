// The demo's rate-limited API, served at /ACCOUNT/API on a free loopback port. Each of the two
// accounts has its own limiter. It serves on its own thread, and any thread may call it.
#pragma once

#include <boost/asio/io_context.hpp>
#include <map>
#include <mutex>
#include <thread>

#include "demo/settings.h"
#include "http/server.h"
#include "offline/inference/limiter.h"

namespace throttlewatch::demo {

class Provider {
 public:
  // Throws UserError if `settings` names an unknown limiter.
  explicit Provider(const Settings& settings);
  ~Provider();

  const std::string& url() const { return url_; }

  void Tighten();

  Counts CountsOf(std::string_view account) const;

  // The share of the tightened quota that the account had used by its last request.
  double QuotaUsed(std::string_view account) const;

 private:
  struct Account {
    Limiter limiter;
    Counts counts;
    uint64_t admitted_since_tightening = 0;
    Time last_request;
  };

  void Serve(const WebRequest& request, Respond respond);
  WebResponse Answer(const Admission& admission) const;

  const bool sends_remaining_;
  mutable std::mutex mutex_;
  std::map<std::string_view, Account> accounts_;
  int limit_ = kFirstLimit;
  Time tightened_at_;

  boost::asio::io_context loop_;
  std::string url_;
  std::optional<WebServer> server_;
  std::thread thread_;
};

}  // namespace throttlewatch::demo
