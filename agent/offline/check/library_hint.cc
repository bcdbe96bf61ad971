#include "offline/check/library_hint.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/text.h"

namespace throttlewatch {
namespace {

// A stack trace names its library within this many lines of the error.
constexpr uint64_t kLinesAroundRefusal = 10;
constexpr size_t kRefusalsToLookAround = 20;

struct Library {
  std::string_view name;
  std::array<std::string_view, 4> marks;  // any one of these in a log points to the library
  std::string_view format;                // the built-in format that reads its request lines
  std::string_view how;
};

// An SDK comes before the HTTP library that it is built on.
constexpr auto kLibraries = std::to_array<Library>({
    {"OpenAI's or Anthropic's Node SDK",
     {"node_modules/openai", "@anthropic-ai/sdk"},
     "stainless-node",
     "give its client `logLevel: 'info'`"},
    {"a Python SDK that uses httpx",
     {"openai.", "anthropic.", "litellm.", "Error code: 429 - "},
     "httpx",
     "set the `httpx` logger to INFO"},
    {"boto3",
     {"botocore", "boto3", ") when calling the "},
     "urllib3",
     "set the `urllib3` logger to DEBUG"},
    {"AWS's JavaScript SDK", {"@aws-sdk", "$metadata"}, "aws-js-3", "give its client a `logger`"},
    {"Octokit", {"octokit"}, "octokit", "give it `log: console`"},
    {"httpx", {"httpx"}, "httpx", "set the `httpx` logger to INFO"},
    {"requests or urllib3",
     {"requests.exceptions", "urllib3", " Client Error: "},
     "urllib3",
     "set the `urllib3` logger to DEBUG"},
    {"Feign", {"feign."}, "feign", "set its logger level to BASIC, and its logger to DEBUG"},
    {"OkHttp",
     {"okhttp", "OkHttp", "retrofit2"},
     "okhttp",
     "add its HttpLoggingInterceptor at the level BASIC"},
    {".NET's HttpClient",
     {"System.Net.Http", "HttpRequestException"},
     "dotnet-",
     "make clients with IHttpClientFactory, and log `System.Net.Http.HttpClient` at Information"},
    {"axios",
     {"axios", "Axios"},
     "axios",
     "it has no line of its own, so log each attempt from a response interceptor"},
});

std::string TextAroundRefusals(const Survey& survey, const TrialResult& sample) {
  std::string text;
  size_t refusals = 0;
  for (const auto& [place, attempt] : sample.attempts) {
    if (!attempt.refused) continue;
    if (++refusals > kRefusalsToLookAround) break;
    const uint64_t first = place.line - std::min(place.line, kLinesAroundRefusal);
    for (uint64_t line = first; line <= place.line + kLinesAroundRefusal; ++line) {
      text += survey.samples[place.log].Find(line);
    }
  }
  return text;
}

}  // namespace

std::string LibraryHint(const Survey& survey, const TrialResult& sample) {
  const std::string text = TextAroundRefusals(survey, sample);
  for (const Library& library : kLibraries) {
    // In a host name, as in api.openai.com, the word says nothing about the library.
    const auto is_shown = [&](std::string_view mark) {
      for (size_t at = text.find(mark); !mark.empty() && at != std::string::npos;
           at = text.find(mark, at + 1)) {
        const std::string_view rest = std::string_view(text).substr(at + mark.size());
        if (!rest.starts_with("com") && !rest.starts_with("azure")) return true;
      }
      return false;
    };
    const bool is_on = std::any_of(survey.formats.begin(), survey.formats.end(),
                                   [&](auto& use) { return use.name.starts_with(library.format); });
    if (!is_on && std::any_of(library.marks.begin(), library.marks.end(), is_shown)) {
      return fmt::format("The log points to {}: {}.", library.name, library.how);
    }
  }
  return "To get the ratio, turn on your HTTP library's own line: httpx's logger at INFO, "
         "urllib3's at DEBUG (for requests and boto3), OkHttp's HttpLoggingInterceptor, or "
         "`logLevel: 'info'` in OpenAI's and Anthropic's Node SDKs.";
}

}  // namespace throttlewatch
