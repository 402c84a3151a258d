// The printf buffer: kernels append records to it, and the driver formats them once the kernel has ended.
//
// A PrintfHeader comes first, then the records. A record is a PrintfRecord and then, for each argument after
// the format, a PrintfArgument and its elements, padded to a multiple of four bytes.
#pragma once

#include <cstdint>

namespace cruller {

// Counts are of the bytes after the header. The driver starts a buffer as {0, capacity, capacity}, and
// afterwards the whole records fill the first min(reserved, first_refused) bytes.
struct PrintfHeader {
  uint32_t reserved = 0;
  uint32_t first_refused = 0;  // Where the first record that did not fit would have started.
  uint32_t capacity = 0;
};

struct PrintfRecord {
  uint32_t size = 0;    // With this header.
  uint32_t format = 0;  // An index into Executable::printf_strings.
};

enum class PrintfType : uint8_t {
  Integer,  // Pointers too.
  Float,    // Of 2, 4 or 8 bytes.
  String,   // A 4-byte index into Executable::printf_strings.
};

// What the call passed, after C's promotions. It need not agree with the format.
struct PrintfArgument {
  PrintfType type = PrintfType::Integer;
  uint8_t element_bytes = 0;
  uint16_t element_count = 0;  // 1 for a scalar.
};

}  // namespace cruller
