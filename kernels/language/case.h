// The cases in this folder are written in what OpenCL C and C++ have in common, so the host's compiler makes
// their reference (utests/compiler/cases.cpp). A case returns one word for each work-item, and is given:
//   x, y    random words, different for each item
//   n       a small number, the same for all
//   in      1024 random words
//   own     32 words of global memory that are the item's alone, and are compared too
//   shared  16 words of local memory for each item of the group
#define PARAMETERS uint x, uint y, uint n, global const uint *in, global uint *own, local uint *shared
#define CASE(name)                                                                          \
  static uint name(PARAMETERS);                                                             \
  kernel void compiler_##name(global uint* out, global const uint* in, global uint* memory, \
                              local uint* shared, uint n) {                                 \
    size_t id = get_global_id(0);                                                           \
    out[id] = name(in[id], in[id + 512], n, in, memory + 32 * id, shared);                  \
  }                                                                                         \
  static uint name(PARAMETERS)
