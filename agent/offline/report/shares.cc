// Advice that divides one limit among the services that share it.
#include "offline/print/words.h"
#include "offline/report/findings.h"

namespace throttlewatch {
namespace {

// Divides `total` among the services, in proportion to their calls or their tokens.
std::vector<ServiceShare> ShareOut(double total, const CallerList& callers, bool by_tokens) {
  by_tokens = by_tokens && std::ranges::all_of(callers, [](const CallerAnalysis* analysis) {
                return analysis->caller.tokens > 0;
              });
  std::vector<ServiceShare> shares;
  double sum = 0;
  for (const CallerAnalysis* analysis : callers) {
    sum += shares
               .emplace_back(ServiceShare{analysis->caller.service,
                                          by_tokens ? analysis->caller.tokens : Calls(*analysis)})
               .amount;
  }
  for (ServiceShare& share : shares) share.amount *= total / sum;
  return ByService(shares);
}

}  // namespace

void AdviseShares(Finding& finding, const CallerList& callers, double total, double window_seconds,
                  const std::string& dimension) {
  constexpr size_t kMostListed = 10;  // keeps the sentence readable; `paces` has them all
  const std::vector<ServiceShare> shares = ShareOut(total, callers, CountsTokens(dimension));
  std::vector<std::string> parts;
  for (const ServiceShare& share : shares) {
    parts.push_back(Say("{} {}", share.service, Amount(std::floor(share.amount))));
    if (Known(window_seconds))
      finding.paces.push_back({share.service, std::floor(share.amount) / window_seconds});
  }
  finding.advice = Say("Pace {} to {} {} {}{}. Or ask the provider for more.",
                       shares.size() > 1 ? "them together" : "it", Amount(std::floor(total)),
                       CountsTokens(dimension) ? "tokens" : "requests", EachWindow(window_seconds),
                       shares.size() > 1 ? ": " + ListWords(parts, kMostListed) : "");
}

}  // namespace throttlewatch
