// Arrays, structs, unions and pointers in each address space.

CASE(private_array_with_run_time_index) {
  uint table[16];
  for (uint i = 0; i < 16; ++i) table[i] = in[i] + x;
  for (uint i = 0; i < n; ++i) table[x >> i & 15] += table[y >> i & 15];
  return table[y >> 28] ^ table[n];
}

CASE(indexed_store_then_direct_load) {
  uint table[4] = {1, 2, 3, 4};
  uint before = table[2];
  table[x % 4] = y;
  table[n % 4] += x;
  return before + table[0] + 3 * table[1] + 5 * table[2] + 7 * table[3];
}

CASE(private_arrays_of_every_width) {
  char bytes[7];
  ushort shorts[5];
  long longs[3];
  for (uint i = 0; i < 7; ++i) bytes[i] = x >> i, shorts[i % 5] = y >> i, longs[i % 3] = (long)(int)x * (i + y % 99);
  bytes[y % 7] = -3, shorts[x % 5] = 0xFFFE, longs[x % 3] >>= 9;
  return bytes[x % 7] + shorts[y % 5] + (uint)(longs[y % 3] >> 20);
}

CASE(private_array_large_and_two_dimensional) {
  uint grid[20][30] = {{0}};
  for (uint i = 0; i < 40; ++i) grid[in[i + x % 9] % 20][(y + i % 7) % 30] += i + x;
  uint r = 0;
  for (uint row = 0; row < 20; ++row) r = r * 3 + grid[row][y % 30];
  return r;
}

CASE(private_array_seen_as_bytes) {
  uint words[4] = {x, y, n, x ^ y};
  uchar* bytes = (uchar*)words;
  bytes[x % 16] = bytes[y % 16] + 1;
  return words[0] + words[1] * 3 + words[2] * 5 + words[y >> 30] * 7;
}

CASE(pointer_to_either_private_variable) {
  uint a = x, b = y, c[2] = {n, 9};
  uint* pointers[3] = {&a, &b, c + (y & 1)};
  uint** chosen = &pointers[x % 3];
  **chosen += 1000;
  *(y & 2 ? &a : &b) *= 3;
  return a + 5 * b + 7 * c[0] + 11 * c[1];
}

typedef struct {
  char tag;
  long wide;
  short pair[3];
  struct { uchar low; uint word; } inner;
} Record;

static Record make_record(uint x, uint y) {
  Record record = {(char)x, (long)(int)y * 77777, {(short)x, (short)y, -2}, {(uchar)(y >> 8), x + y}};
  return record;
}

static uint digest_record(Record record, uint index) {
  record.pair[index % 3] ^= 1;
  return record.tag + (uint)(record.wide >> 17) + record.pair[0] * 3 + record.pair[1] * 5 + record.pair[2] * 7 +
         record.inner.low * 11 + record.inner.word;
}

CASE(struct_passed_and_returned_by_value) {
  Record record = x & 1 ? make_record(x, y) : make_record(y, n);
  uint first = digest_record(record, x);
  return first * 3 + digest_record(record, y) + sizeof(Record);
}

CASE(array_of_structs_with_run_time_index) {
  Record records[3];
  for (uint i = 0; i < 3; ++i) records[i] = make_record(x + i, y * i);
  Record spare = records[x % 3];
  records[y % 3] = spare;
  records[n % 3].pair[x % 3] = 5;
  return digest_record(records[y >> 31], 0) + digest_record(records[2], 1);
}

CASE(struct_copied_through_local_memory) {
  local Record* records = (local Record*)shared;
  records[get_local_id(0)] = make_record(x, y);
  barrier(CLK_LOCAL_MEM_FENCE);
  return digest_record(records[x % get_local_size(0)], y);
}

typedef struct __attribute__((packed, may_alias)) {
  uchar a;
  uint b;
  short c;
  ulong d;
  char e[2];
} Packed;

static uint digest_packed(Packed p) { return p.a + p.b * 3 + p.c * 5 + (uint)(p.d >> 19) + p.e[0] + p.e[1] * 7; }

CASE(packed_struct_fields_in_global_memory) {
  global const Packed* source = (global const Packed*)in + x % 100;
  global Packed* target = (global Packed*)own + y % 6;
  target->b = source->c;
  target->d = source->d + source->b;
  target->c = source->e[1];
  return digest_packed(((global const Packed*)in)[n]) + sizeof(Packed);
}

CASE(packed_struct_copied_through_local_memory) {
  local Packed* packed = (local Packed*)shared;
  size_t id = get_local_id(0);
  packed[id] = ((global const Packed*)in)[x % 200];
  packed[id].d += y;
  barrier(CLK_LOCAL_MEM_FENCE);
  Packed neighbour = packed[(id + 1) % get_local_size(0)];
  ((global Packed*)own)[x % 7] = packed[y % get_local_size(0)];
  return digest_packed(neighbour);
}

CASE(packed_structs_in_private_array) {
  Packed packed[3];
  for (uint i = 0; i < 3; ++i) packed[i] = ((global const Packed*)in)[x % 50 + i];
  packed[y % 3].b = x;
  packed[x % 3].d ^= (ulong)y << 24;
  return digest_packed(packed[n % 3]) + digest_packed(packed[y >> 31]);
}

typedef union {
  ulong wide;
  uint words[2];
  short shorts[4];
  uchar bytes[8];
  float real;
} Overlay;

CASE(union_members_overlap) {
  Overlay overlay;
  overlay.wide = (ulong)x << 32 | y;
  overlay.bytes[x % 8] = n;
  own[0] = overlay.shorts[y % 4];
  own[1] = overlay.words[1];
  overlay.real = (float)(x % 1000);
  return overlay.shorts[1] + (uint)(overlay.wide >> 8);
}

CASE(struct_with_large_alignment) {
  struct { char c; uint aligned[2] __attribute__((aligned(64))); } holder = {(char)x, {x, y}};
  holder.aligned[x & 1] += holder.c;
  return holder.aligned[y & 1] + sizeof(holder) + (uint)((size_t)holder.aligned % 64);
}

CASE(narrow_stores_keep_their_neighbours) {
  ((global uchar*)own)[x % 128] = y;
  local uchar* bytes = (local uchar*)shared;
  bytes[get_local_id(0)] = x;
  barrier(CLK_LOCAL_MEM_FENCE);
  return shared[y % (get_local_size(0) / 4)] + ((global const char*)in)[x % 4096];
}

CASE(negative_offset_from_pointer) {
  global const uint* end = in + 1024;
  int back = -(int)(x % 1024) - 1;
  (own + 31)[-(int)(y % 32)] = x;
  return end[back] + end[-(long)n] + (end - 256)[(short)y >> 8];
}

CASE(pointer_leaves_its_buffer_and_returns) {
  // A compiler cannot tell that these cancel.
  volatile long far = (long)x << 8;
  global const uint* outside = in - far;
  global uint* before = own - 5000 * n;
  before[5000 * n + y % 32] = x;
  return outside[far + y % 1024];
}

CASE(pointer_chosen_between_buffers) {
  own[3] = y;
  global const uint* varying = x & 1 ? in : own;
  global const uint* same = n & 2 ? in + 7 : own;
  uint r = varying[3] + same[3];
  for (uint i = 0; i < x % 5; ++i) {
    global const uint* next = same;
    r = r * 3 + varying[i];
    same = varying, varying = next;
  }
  return r;
}

CASE(pointer_stored_and_loaded) {
  global uint* local* pointers = (global uint* local*)shared;
  size_t id = get_local_id(0);
  pointers[id] = own + x % 32;
  barrier(CLK_LOCAL_MEM_FENCE);
  *pointers[(id + 1) % get_local_size(0)] = y;
  return (uint)(pointers[id] - own);
}

CASE(pointer_through_integer) {
  size_t address = (size_t)own + x % 128;
  *(global uint*)(address & ~(size_t)3) = y;
  global const uint* maybe = y & 1 ? in + x % 9 : 0;
  return (maybe ? *maybe : 5) + (own + x % 32 < own + y % 32) + 2 * (in == own);
}

CASE(linked_list_in_private_memory) {
  struct Node { struct Node* next; uint value; } nodes[6];
  struct Node* head = 0;
  for (uint i = 0; i < 6; ++i) {
    nodes[i].value = in[i] ^ y, nodes[i].next = head;
    if (x >> i & 1) head = &nodes[i];
  }
  uint r = 0;
  for (; head; head = head->next) r = r * 31 + head->value;
  return r;
}

CASE(stores_and_loads_that_may_alias) {
  global uint* a = own + x % 4;
  global uint* b = own + y % 4;
  uint r = 0;
  for (uint i = 0; i < n; ++i) {
    *a = i + x;
    r += *b;
    *b += r;
    r ^= *a + own[1];
  }
  return r;
}

CASE(volatile_accesses) {
  volatile uint counter = x;
  volatile global uint* cell = own;
  for (uint i = 0; i < y % 5; ++i) {
    counter = counter * 3 + *cell;
    *cell = i + counter;
  }
  return counter;
}

constant short kPrimes[] = {2, 3, 5, 7, 11, 13, -17};
constant Record kRecords[2] = {{'a', -5000000000L, {1, 2, 3}, {4, 5}}, {-7, 1L << 40, {-1, 0, 9}, {255, 77}}};
constant char* constant kWords[] = {"zero", "one", "two", "three"};
constant struct { constant short* first; constant Record* record; } kLinks[2] = {{kPrimes + 4, &kRecords[1]}, {kPrimes, kRecords}};

CASE(constant_tables) { return kPrimes[x % 7] + kPrimes[n % 7] * 100 + digest_record(kRecords[y & 1], x); }

CASE(constant_data_with_pointers) {
  uint r = kLinks[x & 1].first[y % 3] + kLinks[n >> 1 & 1].record->pair[x % 3];
  for (constant char* letter = kWords[y % 4]; *letter; ++letter) r = r * 31 + *letter;
  return r;
}

CASE(private_array_with_initialiser) {
  uchar digits[20] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9};
  digits[x % 20] += n;
  return digits[y % 20] * 100 + digits[x % 20];
}
