// Atomics on T: those of OpenCL C 1.x, which order nothing, and C11's, which add fences to them.

#define ATOMIC_T CAT(atomic_, T)

#if IS_FLOAT

HELPER T atomic_op_exchange(volatile T* p, T x) {
  return AS(T, atomic_op_exchange((volatile U*)p, AS(U, x)));
}
HELPER T atomic_op_or(volatile T* p, T x) { return AS(T, atomic_op_or((volatile U*)p, AS(U, x))); }

HELPER T atomic_op_compare_exchange(volatile T* p, T expected, T x) {
  return AS(T, atomic_op_compare_exchange((volatile U*)p, AS(U, expected), AS(U, x)));
}

#if BITS == 32
BUILTIN T atomic_xchg(volatile T* p, T x) { return atomic_op_exchange(p, x); }
#endif

#else

// Returns the old value, having stored `updated`, which is an expression of it. See lock_local_atomics().
#define UPDATE_UNDER_LOCK(p, updated)                                     \
  T old = 0;                                                              \
  for (uint lanes = __gen_ballot(true); lanes != 0; lanes &= lanes - 1) { \
    if (__gen_lane_id() == ctz(lanes)) {                                  \
      lock_local_atomics();                                               \
      old = *(volatile local T*)p;                                        \
      *(volatile local T*)p = updated;                                    \
      unlock_local_atomics();                                             \
    }                                                                     \
  }                                                                       \
  return old

#if BITS == 64
#define NATIVE(p) ((volatile global T*)p)
#else
#define NATIVE(p) p
#endif

#define ATOMIC_OPERATION(name, instruction, updated)                                          \
  HELPER T atomic_op_##name(volatile T* p, T x) {                                             \
    if (BITS == 32 || !__gen_is_local(p)) return instruction(NATIVE(p), x, __ATOMIC_RELAXED); \
    UPDATE_UNDER_LOCK(p, updated);                                                            \
  }
ATOMIC_OPERATION(add, __atomic_fetch_add, (U)old + x)
ATOMIC_OPERATION(sub, __atomic_fetch_sub, (U)old - x)
ATOMIC_OPERATION(and, __atomic_fetch_and, old& x)
ATOMIC_OPERATION(or, __atomic_fetch_or, old | x)
ATOMIC_OPERATION(xor, __atomic_fetch_xor, old ^ x)
ATOMIC_OPERATION(min, __atomic_fetch_min, min(old, x))
ATOMIC_OPERATION(max, __atomic_fetch_max, max(old, x))
ATOMIC_OPERATION(exchange, __atomic_exchange_n, x)

HELPER T atomic_op_compare_exchange(volatile T* p, T expected, T x) {
  if (BITS == 32 || !__gen_is_local(p)) return __sync_val_compare_and_swap(NATIVE(p), expected, x);
  UPDATE_UNDER_LOCK(p, old == expected ? x : old);
}

#undef NATIVE

#define UNORDERED_ATOMICS(prefix)                                                 \
  BUILTIN T prefix##add(volatile T* p, T x) { return atomic_op_add(p, x); }       \
  BUILTIN T prefix##sub(volatile T* p, T x) { return atomic_op_sub(p, x); }       \
  BUILTIN T prefix##and(volatile T* p, T x) { return atomic_op_and(p, x); }       \
  BUILTIN T prefix##or(volatile T* p, T x) { return atomic_op_or(p, x); }         \
  BUILTIN T prefix##xor(volatile T* p, T x) { return atomic_op_xor(p, x); }       \
  BUILTIN T prefix##min(volatile T* p, T x) { return atomic_op_min(p, x); }       \
  BUILTIN T prefix##max(volatile T* p, T x) { return atomic_op_max(p, x); }       \
  BUILTIN T prefix##xchg(volatile T* p, T x) { return atomic_op_exchange(p, x); } \
  BUILTIN T prefix##inc(volatile T* p) { return atomic_op_add(p, 1); }            \
  BUILTIN T prefix##dec(volatile T* p) { return atomic_op_sub(p, 1); }            \
  BUILTIN T prefix##cmpxchg(volatile T* p, T expected, T x) {                     \
    return atomic_op_compare_exchange(p, expected, x);                            \
  }
UNORDERED_ATOMICS(atom_)
#if BITS == 32
UNORDERED_ATOMICS(atomic_)
#endif

#endif

// Defines the forms of `name` that leave out the scope, or the order too. The last arguments are parameters.
#define SHORT_FORMS(Result, name, arguments, ...)                         \
  BUILTIN Result name##_explicit(__VA_ARGS__, memory_order order) {       \
    return name##_explicit(UNPACK arguments, order, memory_scope_device); \
  }                                                                       \
  BUILTIN Result name(__VA_ARGS__) { return name##_explicit(UNPACK arguments, memory_order_seq_cst); }
#define UNPACK(...) __VA_ARGS__

#define READ_MODIFY_WRITE(name, operation, Operand)                                                    \
  BUILTIN T name##_explicit(volatile ATOMIC_T* p, Operand x, memory_order order, memory_scope scope) { \
    fence_before(p, order);                                                                            \
    const T old = atomic_op_##operation((volatile T*)p, x);                                            \
    fence_after(p, order);                                                                             \
    return old;                                                                                        \
  }                                                                                                    \
  SHORT_FORMS(T, name, (p, x), volatile ATOMIC_T* p, Operand x)

READ_MODIFY_WRITE(atomic_exchange, exchange, T)
#if !IS_FLOAT
READ_MODIFY_WRITE(atomic_fetch_add, add, T)
READ_MODIFY_WRITE(atomic_fetch_sub, sub, T)
READ_MODIFY_WRITE(atomic_fetch_and, and, T)
READ_MODIFY_WRITE(atomic_fetch_or, or, T)
READ_MODIFY_WRITE(atomic_fetch_xor, xor, T)
READ_MODIFY_WRITE(atomic_fetch_min, min, T)
READ_MODIFY_WRITE(atomic_fetch_max, max, T)
#endif
#if !IS_SIGNED
// An atomic_uintptr_t moves by a ptrdiff_t.
READ_MODIFY_WRITE(atomic_fetch_add, add, S)
READ_MODIFY_WRITE(atomic_fetch_sub, sub, S)
#endif

BUILTIN void atomic_init(volatile ATOMIC_T* p, T x) { *(T*)p = x; }

BUILTIN T atomic_load_explicit(volatile ATOMIC_T* p, memory_order order, memory_scope scope) {
  const T value = atomic_op_or((volatile T*)p, 0);
  fence_after(p, order);
  return value;
}
SHORT_FORMS(T, atomic_load, (p), volatile ATOMIC_T* p)

BUILTIN void atomic_store_explicit(volatile ATOMIC_T* p, T x, memory_order order, memory_scope scope) {
  atomic_exchange_explicit(p, x, order, scope);
}
SHORT_FORMS(void, atomic_store, (p, x), volatile ATOMIC_T* p, T x)

// The order on failure is never the stronger one, and the instruction never fails without cause.
#define COMPARE_EXCHANGE(name)                                                               \
  BUILTIN bool name##_explicit(volatile ATOMIC_T* p, T* expected, T x, memory_order success, \
                               memory_order failure, memory_scope scope) {                   \
    const T wanted = *expected;                                                              \
    fence_before(p, success);                                                                \
    const T old = atomic_op_compare_exchange((volatile T*)p, wanted, x);                     \
    fence_after(p, success);                                                                 \
    if (AS(U, old) == AS(U, wanted)) return true;                                            \
    *expected = old;                                                                         \
    return false;                                                                            \
  }                                                                                          \
  BUILTIN bool name##_explicit(volatile ATOMIC_T* p, T* expected, T x, memory_order success, \
                               memory_order failure) {                                       \
    return name##_explicit(p, expected, x, success, failure, memory_scope_device);           \
  }                                                                                          \
  BUILTIN bool name(volatile ATOMIC_T* p, T* expected, T x) {                                \
    return name##_explicit(p, expected, x, memory_order_seq_cst, memory_order_seq_cst);      \
  }
COMPARE_EXCHANGE(atomic_compare_exchange_strong)
COMPARE_EXCHANGE(atomic_compare_exchange_weak)

#if BITS == 32 && IS_SIGNED && !IS_FLOAT
BUILTIN bool atomic_flag_test_and_set_explicit(volatile atomic_flag* p, memory_order order,
                                               memory_scope scope) {
  return atomic_exchange_explicit(p, 1, order, scope);
}
SHORT_FORMS(bool, atomic_flag_test_and_set, (p), volatile atomic_flag* p)

BUILTIN void atomic_flag_clear_explicit(volatile atomic_flag* p, memory_order order, memory_scope scope) {
  atomic_store_explicit(p, 0, order, scope);
}
SHORT_FORMS(void, atomic_flag_clear, (p), volatile atomic_flag* p)
#endif
