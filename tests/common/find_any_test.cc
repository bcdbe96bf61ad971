#include "common/find_any.h"

#include <gtest/gtest.h>

#include <string>

namespace throttlewatch {
namespace {

TEST(HasAnyOf, FindsACharacterAtEveryPlaceOfEveryLengthAndNoneBeyond) {
  for (size_t size = 0; size <= 70; ++size) {
    std::string guarded = "/" + std::string(size, 'x') + "@";
    const std::string_view text = std::string_view(guarded).substr(1, size);
    EXPECT_FALSE((HasAnyOf<'/', '@'>(text))) << size;
    for (size_t at = 1; at <= size; ++at) {
      guarded[at] = at % 2 == 0 ? '/' : '@';
      EXPECT_TRUE((HasAnyOf<'/', '@'>(text))) << at << " of " << size;
      guarded[at] = 'x';
    }
  }
}

}  // namespace
}  // namespace throttlewatch
