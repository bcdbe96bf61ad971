#include "status/routes.h"

#include <algorithm>

#include "metrics/exposition.h"
#include "status/status.h"

namespace throttlewatch {
namespace {

struct PageFile {
  std::string_view path;
  const char* type;
  const char* text;
};

constexpr auto kPageFiles = std::to_array<PageFile>({
    {
        "/",
        "text/html; charset=utf-8",
#include <index.html.inc>
    },
    {
        "/status.css",
        "text/css; charset=utf-8",
#include <status.css.inc>
    },
    {
        "/status.js",
        "text/javascript; charset=utf-8",
#include <status.js.inc>
    },
});

// The page needs nothing from elsewhere, and nothing inline.
constexpr const char* kPagePolicy =
    "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'";

void ServeMetrics(const ViewSource& views, const WebRequest& request, Respond respond) {
  // The rest of the scraper's patience is for removing the stale state, and for the body.
  constexpr double kUsualTimeout = 10;
  const double timeout = ParseAmount(request.scrape_timeout);
  const double deadline = std::clamp((Known(timeout) ? timeout : kUsualTimeout) * 0.4, 0.1, 4.0);
  views({!request.scrape_timeout.empty(), FromSeconds(deadline)},
        [respond = std::move(respond)](std::shared_ptr<const View> view) {
          auto text = std::make_shared<Exposition>(std::move(view), ReadProcessStats());
          respond({.content_type = std::string(kExpositionType),
                   .more = [text](std::string& out) { return text->Next(out); }});
        });
}

}  // namespace

// The server starts only once the inputs are open and the state is saved, so to answer is to be
// ready.
WebHandler Routes(ViewSource views) {
  return [views = std::move(views)](const WebRequest& request, Respond respond) {
    if (request.path == "/metrics") return ServeMetrics(views, request, std::move(respond));
    if (request.path == "/-/healthy") return respond({.body = "throttlewatch is healthy.\n"});
    if (request.path == "/-/ready") return respond({.body = "throttlewatch is ready.\n"});
    if (request.path == "/api/status") {
      return views({}, [respond = std::move(respond)](const std::shared_ptr<const View>& view) {
        respond({.content_type = "application/json", .body = StatusJson(*view)});
      });
    }
    for (const PageFile& file : kPageFiles) {
      if (request.path != file.path) continue;
      return respond({.content_type = file.type,
                      .body = file.text,
                      .headers = {{"Content-Security-Policy", kPagePolicy}}});
    }
    respond({.status = 404, .body = "Not found. Try / or /metrics.\n"});
  };
}

}  // namespace throttlewatch
