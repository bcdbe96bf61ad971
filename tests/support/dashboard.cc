#include "support/dashboard.h"

#include <chrono>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "support/http.h"

namespace throttlewatch::test {
namespace {

nlohmann::json ApiData(int port, const std::string& target) {
  const HttpReply reply = HttpGet(port, "/api/v1/" + target);
  if (reply.status != 200) throw std::runtime_error("cannot get " + target + ": " + reply.body);
  return nlohmann::json::parse(reply.body).at("data");
}

std::vector<std::string> LegendLabels(const std::string& legend) {
  std::vector<std::string> labels;
  for (size_t at = 0; (at = legend.find("{{", at)) != std::string::npos;) {
    at += 2;
    labels.push_back(legend.substr(at, legend.find("}}", at) - at));
  }
  return labels;
}

}  // namespace

Dashboard::Dashboard(const Prometheus& prometheus, const std::string& path, const LabelSet& chosen)
    : prometheus_(prometheus), values_(chosen) {
  values_.insert({{"__rate_interval", "4m"}, {"__range", "3600s"}});
  const auto dashboard = nlohmann::json::parse(ReadFile(path));
  for (const auto& variable : dashboard.at("templating").at("list")) {
    const std::string name = variable.at("name");
    if (variable.at("type") == "query") {
      const auto& offered = options_[name] = LabelValues(Interpolate(variable.at("query")));
      values_.emplace(name, variable.value("allValue", offered.empty() ? "" : offered[0]));
    } else if (variable.at("type") == "custom") {
      values_.emplace(name, variable.at("current").at("value"));
    }
  }
  nlohmann::json panels = dashboard.at("panels");
  for (const auto& row : dashboard.at("panels")) {
    for (const auto& folded : row.value("panels", nlohmann::json::array()))
      panels.push_back(folded);
  }
  for (const auto& annotation : dashboard.at("annotations").at("list")) {
    queries_.push_back(
        {.panel = annotation.at("name"), .expr = Interpolate(annotation.at("target").at("expr"))});
  }
  for (const auto& panel : panels) {
    for (const auto& target : panel.value("targets", nlohmann::json::array())) {
      queries_.push_back({.panel = panel.at("title"),
                          .ref_id = target.at("refId"),
                          .expr = Interpolate(target.at("expr")),
                          .instant = target.value("instant", false),
                          .legend_labels = LegendLabels(target.value("legendFormat", ""))});
    }
  }
}

std::vector<Sample> Dashboard::Run(const PanelQuery& query) const {
  if (query.instant) return prometheus_.Query(query.expr);
  const double now =
      std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
  const auto data =
      ApiData(prometheus_.port(), "query_range?step=15&start=" + std::to_string(now - 60) +
                                      "&end=" + std::to_string(now) +
                                      "&query=" + PercentEncode(query.expr));
  std::vector<Sample> samples;
  for (const auto& series : data.at("result")) {
    samples.push_back({.labels = series.at("metric").get<LabelSet>(),
                       .value = std::stod(series.at("values").back().at(1).get<std::string>())});
  }
  return samples;
}

std::vector<Sample> Dashboard::Run(const std::string& panel, const std::string& ref_id) const {
  for (const PanelQuery& query : queries_) {
    if (query.panel == panel && query.ref_id == ref_id) return Run(query);
  }
  throw std::runtime_error("there is no panel " + panel + " with a query " + ref_id);
}

std::string Dashboard::Interpolate(std::string text) const {
  for (size_t at = 0; (at = text.find('$', at)) != std::string::npos;) {
    const size_t end = text.find_first_not_of("_abcdefghijklmnopqrstuvwxyz", at + 1);
    const auto value = values_.find(text.substr(at + 1, end - at - 1));
    if (value == values_.end()) throw std::runtime_error("an undefined variable is in " + text);
    text.replace(at, end - at, value->second);
    at += value->second.size();
  }
  return text;
}

// label_values(SELECTOR, LABEL) is Grafana's own function, not PromQL.
std::vector<std::string> Dashboard::LabelValues(const std::string& query) const {
  constexpr std::string_view kCall = "label_values(";
  if (!query.starts_with(kCall)) throw std::runtime_error("cannot run the variable " + query);
  const size_t comma = query.rfind(", ");
  const std::string selector = query.substr(kCall.size(), comma - kCall.size());
  const std::string label = query.substr(comma + 2, query.size() - comma - 3);
  return ApiData(prometheus_.port(),
                 "label/" + label + "/values?match[]=" + PercentEncode(selector));
}

}  // namespace throttlewatch::test
