// Headless Chromium, driven through ChromeDriver. One thread owns each object; failures throw.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "support/files.h"
#include "support/process.h"

namespace throttlewatch::test {

class Browser {
 public:
  Browser();
  ~Browser();

  void Open(const std::string& url, int width = 1200);

  // The value of a JavaScript expression in the page.
  nlohmann::json Evaluate(const std::string& expression);

  // Waits for the expression to be true.
  [[nodiscard]] bool Sees(const std::string& expression);

  void Type(const std::string& selector, const std::string& keys);

  // On A4 paper.
  int PrintedPages();

 private:
  nlohmann::json Command(const std::string& path, const nlohmann::json& body);

  TempDir profile_;
  Process driver_;
  int port_ = 0;
  std::string session_;
};

}  // namespace throttlewatch::test
