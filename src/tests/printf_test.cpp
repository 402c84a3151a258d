#include "src/gpu/printf.hpp"

#include <gtest/gtest.h>

#include <cstring>

#include "cruller/printf.hpp"
#include "utests/harness/data.hpp"

namespace cruller::gpu {
namespace {

// Builds a buffer of one record, as a kernel would.
class Call {
 public:
  explicit Call(const std::string& format) : strings_{format, "word"} {
    bytes_.resize(sizeof(PrintfHeader) + sizeof(PrintfRecord));
  }

  template <class T>
  Call& with(std::initializer_list<T> elements,
             PrintfType type = std::is_integral_v<T> ? PrintfType::Integer : PrintfType::Float) {
    const PrintfArgument argument{type, sizeof(T), static_cast<uint16_t>(elements.size())};
    append(&argument, sizeof argument);
    append(elements.begin(), elements.size() * sizeof(T));
    bytes_.resize((bytes_.size() + 3) / 4 * 4);
    return *this;
  }

  std::vector<std::byte> buffer() {
    const uint32_t size = bytes_.size() - sizeof(PrintfHeader);
    const PrintfHeader header{size, size, size};
    const PrintfRecord record{size, 0};
    std::memcpy(bytes_.data(), &header, sizeof header);
    std::memcpy(bytes_.data() + sizeof header, &record, sizeof record);
    return bytes_;
  }

  std::string text() { return format_printf_buffer(buffer(), strings_); }

 private:
  void append(const void* data, size_t size) {
    const auto* first = static_cast<const std::byte*>(data);
    bytes_.insert(bytes_.end(), first, first + size);
  }

  std::vector<std::string> strings_;
  std::vector<std::byte> bytes_;
};

TEST(Printf, Integers) {
  EXPECT_EQ(Call("%d|%+05i|%-4u|").with({-3}).with({42}).with({7}).text(), "-3|+0042|7   |");
  EXPECT_EQ(Call("%hhx %hd %#lo %X").with({-1}).with({0x18000}).with({int64_t{8}}).with({-1}).text(),
            "ff -32768 010 FFFFFFFF");
  EXPECT_EQ(Call("%ld").with({INT64_MIN}).text(), "-9223372036854775808");
}

TEST(Printf, Reals) {
  EXPECT_EQ(Call("%f %.1e %G %a").with({1.5}).with({250.0F}).with({1e-10}).with({0.5}).text(),
            "1.500000 2.5e+02 1E-10 0x1p-1");
  EXPECT_EQ(Call("%.2v2hf").with<uint16_t>({0x3c00, 0xc100}, PrintfType::Float).text(), "1.00,-2.50");
}

TEST(Printf, VectorsStringsAndCharacters) {
  EXPECT_EQ(Call("%#v3hhx|%2v2hld").with<int8_t>({1, 2, -6}).with({-1, 5}).text(), "0x1,0x2,0xfa|-1, 5");
  EXPECT_EQ(Call("%6.3s|%c|%%").with({1}, PrintfType::String).with({65}).text(), "   wor|A|%");
}

TEST(Printf, WhatDoesNotFitIsPrintedAsItStands) {
  EXPECT_EQ(Call("%d %d %n %").with({1}).text(), "1 %d %n %");
  EXPECT_EQ(Call("%s").with({0x1234}).text(), "(null)");
}

TEST(Printf, SurvivesAnyBuffer) {
  harness::Random random;
  constexpr std::string_view kLetters = "%%%.-#0123456789vhldxfscpn*";
  for (int round = 0; round < 3000; ++round) {
    std::string format;
    for (int i = 0; i < 12; ++i) format += kLetters[random.below(kLetters.size())];
    std::vector<std::byte> buffer = Call("").with({1, 2}).with({1.0}).with({1}, PrintfType::String).buffer();
    buffer[random.below(buffer.size())] = static_cast<std::byte>(random.bits());
    ASSERT_LT(format_printf_buffer(buffer, {format}).size(), 1 << 20) << format;
  }
}

}  // namespace
}  // namespace cruller::gpu
