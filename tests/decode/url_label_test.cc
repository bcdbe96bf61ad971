#include <gmock/gmock.h>

#include "decode/reading.h"

namespace throttlewatch::test {
namespace {

std::string LabelOfUrl(const std::string& url) {
  return EventOf(R"("status":200,"url":")" + url + "\"").name;
}

TEST(UrlLabels, KeepHostAndPathWithIdsReplaced) {
  for (const auto& [url, label] : std::map<std::string, std::string>{
           {"https://API.example.com:443/v1/reports?page=2#top", "api.example.com/v1/reports"},
           {"http://localhost:8080/", "localhost:8080"},
           {"http://[::1]:8080/a", "[::1]:8080/a"},
           {"POST /v1/reports/12/pages/3 HTTP/1.1", "/v1/reports/:id/pages/:id"},
           {"/a/123e4567-e89b-12d3-a456-426614174000", "/a/:id"},
           {"/commits/deadbeefcafe", "/commits/:id"},
           {"/customers/cus_NffrFeUfNV2Hib", "/customers/:id"},
           {"/orders/7.json", "/orders/:id"},
           {"/users/ann@example.com", "/users/:id"},
           {"/v1beta2/oauth2/chat.postMessage", "/v1beta2/oauth2/chat.postMessage"},
           {"/models/gpt-4o:generateContent", "/models/gpt-4o:generateContent"},
           {"/users/{id}", "/users/{id}"}}) {
    EXPECT_EQ(LabelOfUrl(url), label);
  }
}

TEST(UrlLabels, NamesThatCustomersChoseAreIdsByTheirPlace) {
  for (const auto& [url, label] : std::map<std::string, std::string>{
           {"https://api.github.com/repos/ann/app/issues/7/labels/bug",
            "api.github.com/repos/:id/:id/issues/:id/labels/:id"},
           {"/repos/ann/app/contents/docs/a.md", "/repos/:id/:id/contents/:id"},
           {"/repos/users/secrets/pulls", "/repos/:id/:id/pulls"},
           {"/repos/ann/app/actions/secrets/deploy", "/repos/:id/:id/actions/secrets/:id"},
           {"/orgs/acme/teams/ops/members/ann", "/orgs/:id/teams/:id/members/:id"},
           {"/user/repos", "/user/repos"},
           {"/users/me/messages", "/users/me/messages"},
           {"/v1/customers/search", "/v1/customers/search"},
           {"/scim/v2/Users/ann", "/scim/v2/Users/:id"},
           {"/users/张三", "/users/:id"},
           {"/api/v1/namespaces/shop/pods/web/log", "/api/v1/namespaces/:id/pods/:id/log"},
           {"/api/v1/namespaces/shop/secrets/db", "/api/v1/namespaces/:id/secrets/:id"},
           {"/v1/projects/shop/secrets/db:addVersion", "/v1/projects/:id/secrets/:id:addVersion"},
           {"/v2/library/nginx/manifests/latest", "/v2/:id/:id/manifests/:id"},
           {"https://assets.s3.eu-west-1.amazonaws.com/a/b.png",
            "assets.s3.eu-west-1.amazonaws.com/:id"}}) {
    EXPECT_EQ(LabelOfUrl(url), label);
  }
}

TEST(UrlLabels, ANameThatIsNoUrlOrPathIsNotRewritten) {
  for (const std::string name :
       {"Orders / Create Order", "Send SMS/Email", "订单/创建订单", "/订单/创建",
        "Заказы / Создать", "shop.Orders/Create", "users/archive", "Is it down?", "S3/PutObject"}) {
    const SeenEvent event = EventOf(R"("status":200,"api":")" + name + '"');
    EXPECT_EQ(event.name, name);
    EXPECT_THAT(event.labels, testing::IsEmpty()) << name;
  }
  EXPECT_EQ(EventOf(R"("status":200,"api":"GET /users/ann?page=2")").name, "/users/:id");
}

TEST(UrlLabels, HoldNoCredential) {
  for (const auto& [url, label] : std::map<std::string, std::string>{
           {"https://ann:hunter2@example.com/a", "example.com/a"},
           {"https://ann:hun/ter?2@example.com/a", "example.com/a"},
           {"https://ann:hun@ter2@example.com/a", "example.com/a"},
           {"ann:hunter2@example.com", "example.com"},
           {"https://ann:1234/56@example.com/a", "example.com/a"},
           {"https://ann.lee:1234/56@example.com/a", "example.com/a"},
           {"https://example.com:8443/users/ann@example.com", "example.com:8443/users/:id"},
           {"https://9f86d081884c7d659a2feaa0.rpc.example.com/a", ":id.rpc.example.com/a"},
           {"https://elasticloadbalancing.us-east-1.example.com",
            "elasticloadbalancing.us-east-1.example.com"},
           {"https://example.com?key=hunter2", "example.com"},
           {"https://example.com/a;jsessionid=hunter2", "example.com/a"},
           {"https://example.com/Token/hunter/a", "example.com/Token/:id/a"},
           {"https://example.com/bot123456:AAbbCC/send", "example.com/:id/send"},
           {"https%3A%2F%2Fann%3Ahunter2%40example.com", ":id"},
           {"example.com&key=hunter2", ":id"},
           {"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln", ":id"}}) {
    EXPECT_EQ(LabelOfUrl(url), label);
  }
}

TEST(UrlLabels, AUrlIsCleanedInWhicheverLabelItStands) {
  const std::string url = R"("redis://ann:hunter2@example.com/jobs?key=hunter2")";
  const std::string clean = "example.com/jobs";
  EXPECT_EQ(EventOf(R"("status":200,"api":)" + url).name, clean);
  EXPECT_EQ(EventOf(R"("status":200,"service":)" + url).service, clean);
  EXPECT_EQ(EventOf(R"("event":"cache_hit","cache":)" + url).name, clean);
  EXPECT_EQ(EventOf(R"("event":"queue_backlog","depth":1,"queue":)" + url).name, clean);
  EXPECT_EQ(EventOf(R"("status":200,"to":)" + url, {.labels = {{"to", "to"}}}).labels.at("to"),
            clean);
}

TEST(UrlLabels, ABodyUnderRequestIsNotAPath) {
  EXPECT_EQ(EventOf(R"("status":200,"request":"{\"password\":\"a/b\"}")").name, "unknown");
  EXPECT_EQ(EventOf(R"("status":200,"request":"hunter2")").name, "unknown");
}

TEST(UrlLabels, AHostAndAPathAreJoined) {
  EXPECT_EQ(EventOf(R"("status":200,"host":"example.com","uri":"/a/1?b")").name,
            "example.com/a/:id");
}

TEST(UrlLabels, APlainApiNameIsKeptAsItIs) {
  EXPECT_EQ(EventOf(R"("status":200,"api":"Report.create 2024","url":"/a")").name,
            "Report.create 2024");
}

TEST(Scrubber, TakesSecretsOutOfEveryKindOfLabel) {
  for (const auto& [text, shown] : std::map<std::string, std::string>{
           {"ann:hunter2@cache.example.com:6379/jobs", "cache.example.com:6379/jobs"},
           {":hunter2@cache:6379", "cache:6379"},
           {"cache:6380,password=hun,ter2,ssl=True", "cache:6380"},
           {"Endpoint=sb://bus.example.com/;SharedAccessKey=hun/ter", "bus.example.com"},
           {"search?key=hunter2", "search"},
           {"search?q=hunter2", "search"},
           {"worker@2", "worker@2"}}) {
    const std::string value = '"' + text + '"';
    EXPECT_EQ(EventOf(R"("event":"cache_hit","cache":)" + value).name, shown);
    EXPECT_EQ(EventOf(R"("event":"queue_backlog","depth":1,"queue":)" + value).name, shown);
    EXPECT_EQ(EventOf(R"("status":200,"service":)" + value).service, shown);
    EXPECT_EQ(EventOf(R"("status":200,"to":)" + value, {.labels = {{"to", "to"}}}).labels.at("to"),
              shown);
  }
}

}  // namespace
}  // namespace throttlewatch::test
