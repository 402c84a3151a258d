// Fences, barriers and address spaces. All threads of the GPU meet in its L3 cache, so no scope asks for
// more than another.

// The instruction's mask must be a constant; `flags` need not be.
BUILTIN void mem_fence(cl_mem_fence_flags flags) {
  if (flags == CLK_LOCAL_MEM_FENCE) {
    __gen_fence(CLK_LOCAL_MEM_FENCE);
  } else if (flags == CLK_GLOBAL_MEM_FENCE) {
    __gen_fence(CLK_GLOBAL_MEM_FENCE);
  } else if (flags & CLK_IMAGE_MEM_FENCE) {
    __gen_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE | CLK_IMAGE_MEM_FENCE);
  } else if (flags != 0) {
    __gen_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  }
}

BUILTIN void read_mem_fence(cl_mem_fence_flags flags) { mem_fence(flags); }
BUILTIN void write_mem_fence(cl_mem_fence_flags flags) { mem_fence(flags); }

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
  if (order != memory_order_relaxed) mem_fence(flags);
}

BUILTIN void barrier(cl_mem_fence_flags flags) {
  mem_fence(flags);
  __gen_barrier();
}

BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { barrier(flags); }
BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) { barrier(flags); }

// The lanes of a thread run in step.
BUILTIN void sub_group_barrier(cl_mem_fence_flags flags) { mem_fence(flags); }
BUILTIN void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) { mem_fence(flags); }

// Each work-item has done its share of an asynchronous copy when the copy returns.
BUILTIN void wait_group_events(int count, event_t* events) {
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

HELPER cl_mem_fence_flags fence_for(const volatile void* p) {
  return __gen_is_local(p) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}

BUILTIN cl_mem_fence_flags get_fence(const void* p) { return fence_for(p); }
BUILTIN cl_mem_fence_flags get_fence(void* p) { return fence_for(p); }

global void* __to_global(void* p) {
  return __gen_is_local(p) || __gen_is_private(p) ? NULL : (global void*)p;
}
local void* __to_local(void* p) { return __gen_is_local(p) ? (local void*)p : NULL; }
private void* __to_private(void* p) { return __gen_is_private(p) ? (private void*)p : NULL; }

HELPER void fence_before(const volatile void* p, memory_order order) {
  if (order != memory_order_relaxed && order != memory_order_acquire) mem_fence(fence_for(p));
}

HELPER void fence_after(const volatile void* p, memory_order order) {
  if (order != memory_order_relaxed && order != memory_order_release) mem_fence(fence_for(p));
}

// SLM has no 64-bit atomics, so those take a lock. It lies in global memory, which is zero from the start,
// whereas SLM would need a barrier at the top of the kernel. One lane at a time may ask for it, since a
// thread cannot run the lane that holds it while another one spins.
static global uint local_atomics_lock;

HELPER void lock_local_atomics(void) {
  while (__atomic_exchange_n(&local_atomics_lock, 1, __ATOMIC_RELAXED) != 0) {
  }
  mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

HELPER void unlock_local_atomics(void) {
  mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  __atomic_exchange_n(&local_atomics_lock, 0, __ATOMIC_RELAXED);
}

// Where the next work-group function leaves a value for each thread. The functions take the two halves of
// the area in turn, so one barrier each is enough: no thread writes to a half again before it has passed the
// barrier of the function in between, which the others reach only after reading.
HELPER local void* next_collective_slots(void) {
  private uint* offset = __gen_collective_state();
  const uint current = *offset;
  *offset = current ^ 256;
  return __gen_collective_area() + current;
}
