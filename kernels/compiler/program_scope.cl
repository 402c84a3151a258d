#if __OPENCL_C_VERSION__ >= 200
global int counts[50];
global long total = 5;
global int table[3] = {10, 20, 30};
global int* global cursor = &table[1];

kernel void advance(void) {
  static global int step = 100;
  counts[get_global_id(0)] += get_global_id(0);
  if (get_global_id(0) == 0) total += *cursor++ + step++;
}

kernel void observe(global long* out) { out[get_global_id(0)] = counts[get_global_id(0)] + total * 1000; }

kernel void classify(global int* out) {
  local int shared;
  int mine;
  size_t i = get_global_id(0);
  int* pointer = i % 3 == 0 ? (int*)out : i % 3 == 1 ? (int*)&shared : &mine;
  out[i] = (to_global(pointer) == out) + 2 * (to_local(pointer) == &shared) + 4 * (to_private(pointer) != NULL);
}
#endif
