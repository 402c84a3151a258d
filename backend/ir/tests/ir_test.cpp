#include <gmock/gmock.h>

#include "backend/error.hpp"
#include "backend/ir/reducible.hpp"
#include "backend/ir/text.hpp"
#include "backend/ir/validate.hpp"

namespace cruller::ir {
namespace {

using testing::HasSubstr;

constexpr std::string_view kEveryForm = R"(kernel sum local=64 private=16 granule=8
surface buffer 2
surface sampled_image 0
sampler argument 1
sampler constant 18
b0:
  %0:i32 = input.argument_bytes index=3 offset=4
  %1:f32, %2:f32 = load %0 space=surface align=8 volatile=1 invariant=1
  jump -> b1
b1: <- b0, b1
  %3:i32 = phi undef:i32, %4
  %4:i32 = atomic.compare_exchange 0x12345:i32, %3, -1:i32 space=local
  %5:bool = fcmp.ge %1, 0x3f800000:f32
  %6:bool = xor %5, 1:bool
  branch %6 -> b1, b2
b2: <- b1
  return
)";

TEST(Text, PrintsWhatItParsed) {
  const Function function = parse(kEveryForm);
  EXPECT_EQ(validate(function), "");
  EXPECT_EQ(print(function), kEveryForm);
}

TEST(Text, KeepsAllOfTheHeader) {
  for (const char* header : {"kernel k granule=16", "kernel k.1 private=4 granule=4 pointer=32"}) {
    const std::string text = std::string(header) + "\nb0:\n  return\n";
    EXPECT_EQ(print(parse(text)), text);
  }
  EXPECT_THAT(validate(parse("kernel k granule=0\nb0:\nreturn")), HasSubstr("granule"));
}

TEST(Text, HasOneHeaderAndThatFirst) {
  EXPECT_THROW(parse("b0:\nreturn"), CompileError);
  EXPECT_THROW(parse("kernel k\nkernel other\nb0:\nreturn"), CompileError);
}

TEST(Text, NamesTheLineOfAFault) {
  for (const char* line : {"%0:i32 = frobnicate", "%0:i33 = lane_id", "%0:bool = icmp 1:i32, 2:i32",
                           "%99999999:i32 = lane_id", "return twice", "jump -> x", "b7:", "kernel other",
                           "surface buffer 0", "barrier -> b0", "%0:i32 = lane_id space=private"}) {
    EXPECT_THAT([&] { parse(std::string("kernel k\nb0:\n") + line); },
                testing::ThrowsMessage<CompileError>(HasSubstr("line 3")))
        << line;
  }
}

TEST(Text, EveryTruncationIsRefusedOrInvalid) {
  for (size_t length = 0; length + 1 < kEveryForm.size(); ++length) {
    std::string fault;
    try {
      fault = validate(parse(kEveryForm.substr(0, length)));
    } catch (const CompileError& error) {
      fault = error.what();
    }
    EXPECT_NE(fault, "") << length;
  }
}

TEST(Validate, FindsEachBrokenRule) {
  const std::pair<const char*, const char*> cases[] = {
      {"%0:i32 = lane_id", "no terminator"},
      {"return\nreturn", "early terminator"},
      {"jump", "successors do not fit"},
      {"jump -> b1\nb1:\nreturn", "each of its ends"},
      {"return\nb1:\nreturn", "cannot be reached"},
      {"%0:i32 = add 1:i32, 1:i16\nreturn", "types do not fit"},
      {"%0:f32 = add 1:f32, 1:f32\nreturn", "types do not fit"},
      {"%0:i16 = zext 1:i32\nreturn", "types do not fit"},
      {"%0:i64 = udiv 1:i64, 1:i64\nreturn", "types do not fit"},
      {"%0:i32 = load 0:i32 space=global align=4\nreturn", "types do not fit"},
      {"%0:i32 = load 0:i32 space=surface align=4\nreturn", "no such surface"},
      {"%0:i32 = lane_id\n%0:i32 = lane_id\nreturn", "second definition"},
      {"%0:i32 = copy %1\nreturn", "nothing defines"},
      {"%0:i32 = copy %0\nreturn", "does not dominate"},
      {"jump -> b1\nb1: <- b0\n%0:i32 = phi 1:i32, 2:i32\nreturn", "one operand for each"},
      {"jump -> b1\nb1: <- b0\n%0:i32 = lane_id\n%1:i32 = phi 1:i32\nreturn", "late phi"},
      {"branch 1:bool -> b1, b2\nb1: <- b0\n%0:i32 = lane_id\njump -> b2\nb2: <- b0, b1\n%1:i32 = copy "
       "%0\nreturn",
       "does not dominate"},
  };
  for (const auto& [body, fault] : cases) {
    EXPECT_THAT(validate(parse(std::string("kernel k\nb0:\n") + body)), HasSubstr(fault)) << body;
  }
}

TEST(Reducible, BothSuccessorsOfABranchKeepTheirPhis) {
  Function function = parse(R"(kernel k
b0:
  branch undef:bool -> b1, b2
b1: <- b0, b2
  %0:i32 = phi 10:i32, %1
  jump -> b2
b2: <- b0, b1
  %1:i32 = phi 20:i32, %0
  branch undef:bool -> b1, b3
b3: <- b2
  return
)");
  ASSERT_THAT(validate(function), HasSubstr("second entry"));
  make_reducible(function);
  EXPECT_EQ(validate(function), "");
  EXPECT_THAT(print(function), HasSubstr(R"(b4: <- b5, b6, b7, b8
  %0:i32 = phi 10:i32, %1, undef:i32, undef:i32
  %1:i32 = phi undef:i32, undef:i32, 20:i32, %0
  %2:i32 = phi 0:i32, 0:i32, 1:i32, 1:i32
  %3:bool = icmp.eq %2, 0:i32
  branch %3 -> b1, b2
)"));
}

}  // namespace
}  // namespace cruller::ir
