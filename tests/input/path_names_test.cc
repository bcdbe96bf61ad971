#include "input/file/path_names.h"

#include <gmock/gmock.h>

#include <filesystem>

#include "common/glob.h"
#include "support/files.h"

namespace throttlewatch::test {
namespace {

using Cases = std::initializer_list<std::pair<std::string, std::string>>;

TEST(PathNames, APodIsNamedAfterItsWorkload) {
  const std::string long_name(52, 'a');
  for (const auto& [pod, workload] : Cases{
           {"checkout-7d9f8b6c5d-x2k4p", "checkout"},
           {"checkout-v2-6b8f9c4d7-zzzzz", "checkout-v2"},
           {"payments-worker-x2k4p", "payments-worker"},
           {"invoices-29981160-h7j9k", "invoices"},
           {"invoices-29981160-3-h7j9k", "invoices"},
           {"kafka-12", "kafka"},
           {"search-v2-0", "search-v2"},
           {"my-redis", "my-redis"},
           {"debug", "debug"},
           {long_name + "-7d9f8x2k4p", long_name},
       }) {
    EXPECT_EQ(WorkloadOfPod(pod), workload) << pod;
  }
}

TEST(PathNames, AKubeletsLogGivesTheNamespaceUnderEachOfItsNames) {
  for (const std::string& path : std::vector<std::string>{
           "/var/log/pods/shop_web-0_0f1e2d3c-4b5a/app/3.log",
           "/host/pods/shop_web-0_0f1e2d3c-4b5a/app/3.log.20270102-100000.gz",
           "/var/log/containers/web-0_shop_app-" + std::string(64, 'c') + ".log"}) {
    EXPECT_EQ(NamesOfLog(path).workload, "web") << path;
    EXPECT_EQ(NamesOfLog(path).kubernetes_namespace, "shop") << path;
  }
}

TEST(PathNames, ADockerLogGivesItsContainersNameOrElseItsId) {
  const TempDir dir;
  const std::string id(64, 'e');
  const std::string log = dir / (id + "/" + id + "-json.log.1");
  EXPECT_EQ(NamesOfLog(log).workload, id.substr(0, 12));
  WriteFile(dir / (id + "/config.v2.json"),
            R"({"MountPoints":{"/d":{"Name":"x"}},"Name":"/mailer"})");
  EXPECT_EQ(NamesOfLog(log).workload, "mailer");
}

TEST(PathNames, AnyOtherFileGivesItsNameOrItsFolders) {
  for (const auto& [path, service] : Cases{
           {"/var/log/billing.log", "billing"},
           {"/var/log/billing.log.2.gz", "billing"},
           {"/var/log/billing.log-20270102", "billing"},
           {"/var/log/billing-2027-01-02.3.log.gz", "billing"},
           {"/var/log/2027-01-02_billing.jsonl", "billing"},
           {"/var/log/worker-2.log", "worker-2"},
           {"/home/ann/.pm2/logs/billing-error-0.log", "billing"},
           {"/var/log/billing/app.log", "billing"},
           {"/srv/billing/current/log/production.log", "billing"},
           {"/var/log/billing/2027/01/02/stdout.log", "billing"},
           {"/var/log/syslog", ""},
           {"/dev/fd/63", ""},
       }) {
    EXPECT_EQ(NamesOfLog(path).file, service) << path;
  }
}

TEST(Excludes, MatchANameInAnyFolderOrAWholePath) {
  EXPECT_TRUE(MatchesAnyGlob({"debug*"}, "/logs/a/debug.log"));
  EXPECT_FALSE(MatchesAnyGlob({"debug*"}, "/logs/debug/a.log"));
  EXPECT_TRUE(MatchesAnyGlob({"/logs/{a,b}_*"}, "/logs/b_pod/app/0.log"));
  EXPECT_TRUE(MatchesAnyGlob({"/logs/**/x.log"}, "/logs/x.log"));
  EXPECT_TRUE(MatchesAnyGlob({"**/old/*"}, "/logs/a/old/x.log"));
}

}  // namespace
}  // namespace throttlewatch::test
