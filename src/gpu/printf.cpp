#include "src/gpu/printf.hpp"

#include <CL/cl_half.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <clocale>
#include <cstdio>
#include <cstring>
#include <optional>

#include "cruller/printf.hpp"

namespace cruller::gpu {
namespace {

using Bytes = std::span<const std::byte>;

constexpr int kMaxFieldWidth = 4096;
constexpr uint16_t kMaxElements = 16;

template <class T>
std::optional<T> take(Bytes& bytes) {
  if (bytes.size() < sizeof(T)) return std::nullopt;
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  bytes = bytes.subspan(sizeof value);
  return value;
}

// %[flags][width][.precision][vN][length]conversion
struct Conversion {
  std::string flags;
  int width = 0;
  int precision = -1;
  bool is_vector = false;
  uint32_t length_bytes = 4;
  char letter = 0;
};

// Consumes what follows a '%'. The letter is zero if that is no conversion.
Conversion parse_conversion(std::string_view& text) {
  const auto take_any = [&](std::string_view letters) {
    const std::string_view taken = text.substr(0, text.find_first_not_of(letters));
    text.remove_prefix(taken.size());
    return taken;
  };
  const auto take_number = [&] {
    const std::string_view digits = take_any("0123456789");
    int number = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), number);
    return std::min(number, kMaxFieldWidth);
  };
  Conversion conversion{.flags = std::string(take_any("-+ #0")), .width = take_number()};
  if (!take_any(".").empty()) conversion.precision = take_number();
  conversion.is_vector = !take_any("v").empty() && take_number() != 0;
  const std::string_view length = take_any("hlzjt");
  conversion.length_bytes = length == "hh" ? 1 : length == "h" ? 2 : length.empty() || length == "hl" ? 4 : 8;
  if (!text.empty() && std::string_view("diouxXfFeEgGaAcsp%").find(text.front()) != std::string_view::npos) {
    conversion.letter = text.front();
    text.remove_prefix(1);
  }
  return conversion;
}

// Prints in the "C" locale, whatever the application's is.
void append(std::string& out, const Conversion& conversion, const std::string& ending, auto value) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);  // It is a constant of the C library.
  const std::string format = "%" + conversion.flags + "*.*" + ending;
  const auto print = [&](char* place, size_t room) {
    const locale_t before = uselocale(plain);
    const int length =
        std::snprintf(place, room, format.c_str(), conversion.width, conversion.precision, value);
    uselocale(before);
    return std::max(length, 0);
  };
  const size_t start = out.size();
  out.resize(start + print(nullptr, 0));
  print(out.data() + start, out.size() - start + 1);
  freelocale(plain);
}

double as_real(uint64_t bits, const PrintfArgument& argument) {
  if (argument.element_bytes == 2) return cl_half_to_float(static_cast<cl_half>(bits));
  if (argument.element_bytes == 4) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return std::bit_cast<double>(bits);
}

void append_element(std::string& out, const Conversion& conversion, const PrintfArgument& argument,
                    uint64_t bits, const std::vector<std::string>& strings) {
  const char letter = conversion.letter;
  const uint32_t bytes = conversion.is_vector
                             ? argument.element_bytes
                             : std::min<uint32_t>(argument.element_bytes, conversion.length_bytes);
  const uint32_t unused_bits = 64 - 8 * bytes;
  switch (letter) {
    case 'd':
    case 'i':
      return append(out, conversion, "lld", static_cast<long long>(bits << unused_bits) >> unused_bits);
    case 'o':
    case 'u':
    case 'x':
    case 'X':
      return append(out, conversion, {'l', 'l', letter},
                    static_cast<unsigned long long>(bits << unused_bits >> unused_bits));
    case 'c': return append(out, conversion, "c", static_cast<int>(bits));
    case 'p': return append(out, conversion, "p", reinterpret_cast<void*>(bits));
    case 's': {
      const bool known = argument.type == PrintfType::String && bits < strings.size();
      return append(out, conversion, "s", known ? strings[bits].c_str() : "(null)");
    }
    default: return append(out, conversion, {letter}, as_real(bits, argument));
  }
}

// False if the record has no argument left.
bool append_argument(std::string& out, const Conversion& conversion, Bytes& record,
                     const std::vector<std::string>& strings) {
  const std::optional<PrintfArgument> argument = take<PrintfArgument>(record);
  if (!argument || argument->element_bytes == 0 || argument->element_bytes > sizeof(uint64_t) ||
      argument->element_count > kMaxElements)
    return false;
  const size_t padded = (size_t{argument->element_bytes} * argument->element_count + 3) / 4 * 4;
  if (padded > record.size()) return false;
  for (size_t i = 0; i < argument->element_count; ++i) {
    uint64_t bits = 0;
    std::memcpy(&bits, record.data() + i * argument->element_bytes, argument->element_bytes);
    if (i != 0) out += ',';
    append_element(out, conversion, *argument, bits, strings);
  }
  record = record.subspan(padded);
  return true;
}

// A conversion that is malformed or has no argument is printed as it stands.
void append_record(std::string& out, std::string_view format, Bytes record,
                   const std::vector<std::string>& strings) {
  for (size_t percent = 0; (percent = format.find('%')) != std::string_view::npos;) {
    out += format.substr(0, percent);
    const std::string_view from_percent = format.substr(percent);
    format.remove_prefix(percent + 1);
    const Conversion conversion = parse_conversion(format);
    if (conversion.letter == '%') {
      out += '%';
    } else if (conversion.letter == 0 || !append_argument(out, conversion, record, strings)) {
      out += from_percent.substr(0, from_percent.size() - format.size());
    }
  }
  out += format;
}

}  // namespace

void start_printf_buffer(std::span<std::byte> buffer) {
  const uint32_t capacity = buffer.size() - sizeof(PrintfHeader);
  const PrintfHeader header{.reserved = 0, .first_refused = capacity, .capacity = capacity};
  std::memcpy(buffer.data(), &header, sizeof header);
}

std::string format_printf_buffer(Bytes buffer, const std::vector<std::string>& strings) {
  const PrintfHeader header = take<PrintfHeader>(buffer).value_or(PrintfHeader{});
  buffer = buffer.first(std::min<size_t>({header.reserved, header.first_refused, buffer.size()}));
  std::string out;
  while (const std::optional<PrintfRecord> record = take<PrintfRecord>(buffer)) {
    const size_t argument_bytes = record->size - sizeof(PrintfRecord);
    if (argument_bytes > buffer.size() || record->format >= strings.size()) break;
    append_record(out, strings[record->format], buffer.first(argument_bytes), strings);
    buffer = buffer.subspan(argument_bytes);
  }
  return out;
}

}  // namespace cruller::gpu
