#include "common/glob.h"
#include "input/file/rotated_name.h"

#include "rig.h"

namespace throttlewatch::test {
namespace {

using ::testing::ElementsAre;
using Globs = TailerTest;

TEST(RotatedNames, LeadBackToTheLiveLog) {
  for (const char* name :
       {"a.log.1", "a.log.12.gz", "a.log-20270102", "a.log-20270102.zst", "a.log.2027-01-02_03",
        "a.log.20270102-030405.gz.tmp", "a-2027-01-02.log", "a-2027-01-02T03-04-05.678.log.gz",
        "a.2.log", "a.2027.log", "a.log.old", "a.log.bak", "a.log~", "a.log.gz"}) {
    EXPECT_EQ(ParseRotatedName(std::string("/v1.2/") + name).live, "/v1.2/a.log") << name;
    EXPECT_TRUE(IsRotationOf(std::string("/v1.2/") + name, "/v1.2/a.log")) << name;
  }
}

TEST(RotatedNames, OtherLogsAreNotRotations) {
  for (const char* path : {"/l/a.log", "/l/a-2.log", "/l/a_1.log", "/l/a2.log", "/l/ab.log.1",
                           "/l/a.log.err", "/l/a.log2", "/m/a.log.1"}) {
    EXPECT_FALSE(IsRotationOf(path, "/l/a.log")) << path;
  }
}

TEST(RotatedNames, LiveNameMayEndInANumber) {
  EXPECT_TRUE(IsRotationOf("/l/api.8080.1", "/l/api.8080"));
  EXPECT_FALSE(IsRotationOf("/l/api.8081", "/l/api.8080"));
  EXPECT_FALSE(IsRotationOf("/l/api.80801", "/l/api.8080"));
}

TEST(RotatedNames, OnlyASmallNumberIsAGeneration) {
  EXPECT_EQ(ParseRotatedName("/l/a.log.2.gz").number, 2);
  EXPECT_EQ(ParseRotatedName("/l/a.3.log").number, 3);
  EXPECT_EQ(ParseRotatedName("/l/a.log.20270102").number, std::nullopt);
}

TEST_F(Globs, StarBracesAndAnyDepth) {
  for (const char* name : {"a.log", "b.txt", "x/c.log", "x/y/d.log"}) Append(name, "");
  EXPECT_THAT(Expand(Path("*.log")).paths, ElementsAre(Path("a.log")));
  EXPECT_THAT(Expand(Path("*.{log,txt}")).paths, ElementsAre(Path("a.log"), Path("b.txt")));
  EXPECT_THAT(Expand(Path("**/*.log")).paths,
              ElementsAre(Path("a.log"), Path("x/c.log"), Path("x/y/d.log")));
}

TEST_F(Globs, FileWithAWildcardInItsNameMatchesItself) {
  Append("a[1].log", "");
  EXPECT_THAT(Expand(Path("a[1].log")).paths, ElementsAre(Path("a[1].log")));
}

TEST_F(Globs, FolderThatAppearsLaterIsFollowed) {
  Follow({"*/*.log"});
  Start();
  EXPECT_EQ(tailer().Status().at(0).errors, 0u);
  EXPECT_THAT(tailer().Status().at(0).problems, ElementsAre(::testing::HasSubstr("waiting")));
  Write("pod/a.log", 2);
  ExpectCounted({1, 2});
  EXPECT_EQ(tailer().Status().at(0).files, 1u);
}

TEST_F(Globs, FolderNamedAsAFileIsAnErrorThatIsToldOnce) {
  Append("a.log/inner", "");
  Start();
  Wait(std::chrono::seconds(1));
  EXPECT_EQ(tailer().Status().at(0).errors, 1u);
  EXPECT_THAT(notices, ::testing::Contains(::testing::HasSubstr("it is a folder")).Times(1));
}

TEST_F(Globs, LogsNamedByDateAreEachRead) {
  Follow({"a-*.log"});
  Start();
  for (const char* name : {"a-2027-01-01.log", "a-2027-01-02.log"}) {
    Append(name, Banner());
    Wait(std::chrono::seconds(2));
    Write(name, 2);
  }
  ExpectCounted(Range(1, 4));
}

}  // namespace
}  // namespace throttlewatch::test
