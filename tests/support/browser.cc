#include "support/browser.h"

#include <unistd.h>

#include "support/http.h"
#include "support/wait.h"

namespace throttlewatch::test {

Browser::Browser() : driver_({"chromedriver", "--port=0"}) {
  const bool started = WaitFor([this] {
    port_ = NumberAfter(driver_.out(), "successfully on port ").value_or(0);
    return port_ != 0;
  });
  if (!started)
    throw std::runtime_error("chromedriver did not start: " + driver_.out() + driver_.err());
  Arguments flags = {"--headless",
                     "--disable-gpu",
                     "--disable-quic",
                     "--no-first-run",
                     "--no-proxy-server",
                     "--disable-background-networking",
                     "--disable-component-update",
                     "--disable-sync",
                     "--remote-debugging-pipe",
                     "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                     "--user-data-dir=" + profile_.path().string()};
  if (geteuid() == 0) flags.emplace_back("--no-sandbox");
  nlohmann::json wanted;
  wanted["capabilities"]["alwaysMatch"]["goog:chromeOptions"]["args"] = flags;
  session_ = "/" + Command("", wanted).at("sessionId").get<std::string>();
}

Browser::~Browser() {
  try {
    HttpGet(port_, "/shutdown");
    driver_.Wait();
  } catch (const std::exception&) {
    // The driver is killed with its object, and the browser ends with its pipe.
  }
}

nlohmann::json Browser::Command(const std::string& path, const nlohmann::json& body) {
  const HttpReply reply = HttpPost(port_, "/session" + session_ + path, body.dump());
  if (reply.status != 200) throw std::runtime_error("chromedriver: " + reply.body);
  return nlohmann::json::parse(reply.body).at("value");
}

void Browser::Open(const std::string& url, int width) {
  Command("/goog/cdp/execute",
          {{"cmd", "Emulation.setDeviceMetricsOverride"},
           {"params",
            {{"width", width}, {"height", 800}, {"deviceScaleFactor", 1}, {"mobile", false}}}});
  Command("/url", {{"url", url}});
}

nlohmann::json Browser::Evaluate(const std::string& expression) {
  return Command("/execute/sync",
                 {{"script", "return " + expression}, {"args", nlohmann::json::array()}});
}

bool Browser::Sees(const std::string& expression) {
  return WaitFor([&] { return Evaluate(expression) == true; });
}

int Browser::PrintedPages() {
  const std::string base64 = Command("/print", {{"page", {{"width", 21.0}, {"height", 29.7}}}});
  const nlohmann::json script = {
      {"script", R"(return atob(arguments[0]).match(/\/Type \/Page\b/g).length)"},
      {"args", {base64}}};
  return Command("/execute/sync", script);
}

void Browser::Type(const std::string& selector, const std::string& keys) {
  const std::string element =
      Command("/element", {{"using", "css selector"}, {"value", selector}}).front();
  Command("/element/" + element + "/value", {{"text", keys}});
}

}  // namespace throttlewatch::test
