// The run time of a probe: a kernel that reports each byte it touches, and gives up before anything undefined.
#include <setjmp.h>

typedef _Bool observer(void *context, uint64_t array, const void *address, uint64_t size, _Bool writes);

static observer *observe;
static void *observer_context;
static jmp_buf escape;
static long fuel;

// Returns whether the kernel ran to its end.
_Bool run_probe(void (*call)(void *, const int64_t *), void *kernel, const int64_t *table, observer *on_touch,
                void *context) {
  observe = on_touch;
  observer_context = context;
  fuel = 400000;
  if (_setjmp(escape)) return 0;
  call(kernel, table);
  return 1;
}

#define REQUIRE(condition) \
  if (!(condition)) _longjmp(escape, 1)

static void burn_fuel(void) { REQUIRE(--fuel); }

static void *touch(uint64_t array, void *address, uint64_t size, _Bool writes) {
  REQUIRE(observe(observer_context, array, address, size, writes));
  return address;
}

// 128 bits tell a negative offset from a huge unsigned one, which would wrap the address.
static int64_t checked_offset(__int128 offset) {
  REQUIRE(offset > -(1 << 24) && offset < 1 << 24);
  return offset;
}

static int64_t checked_length(__int128 length) {
  REQUIRE(length > 0 && length < 1 << 14);
  return length;
}

// An element of one of the kernel's own arrays must exist, and be written before it is read.
static int64_t checked_element(int64_t index, _Bool *has_value, int64_t length, _Bool writes) {
  REQUIRE(index >= 0 && index < length && (writes || has_value[index]));
  has_value[index] = 1;
  return index;
}

#define TRACK(array, has_values)                         \
  _Bool array##_has_value[sizeof array / sizeof *array]; \
  __builtin_memset(array##_has_value, has_values, sizeof array##_has_value)

#define TRACKED(array, index, writes) array[checked_element(index, array##_has_value, sizeof array##_has_value, writes)]

#define OVERFLOWING(name, T, wraps)                                \
  static T checked_##name##_##T(T a, T b) {                        \
    T result;                                                      \
    REQUIRE(!__builtin_##name##_overflow(a, b, &result) || wraps); \
    return result;                                                 \
  }

#define ARITHMETIC(T, lowest, wraps)                        \
  OVERFLOWING(add, T, wraps)                                \
  OVERFLOWING(sub, T, wraps)                                \
  OVERFLOWING(mul, T, wraps)                                \
  static T checked_div_##T(T a, T b) {                      \
    REQUIRE(b != 0 && !(lowest && a == lowest && b == -1)); \
    return a / b;                                           \
  }                                                         \
  static T checked_rem_##T(T a, T b) {                      \
    return a - checked_div_##T(a, b) * b;                   \
  }                                                         \
  static T checked_shl_##T(T a, uint64_t count) {           \
    REQUIRE(count < 8 * sizeof(T));                         \
    REQUIRE(!lowest || a >= 0 && a <= ~(T)lowest >> count); \
    return a << count;                                      \
  }                                                         \
  static T checked_shr_##T(T a, uint64_t count) {           \
    REQUIRE(count < 8 * sizeof(T));                         \
    return a >> count;                                      \
  }

ARITHMETIC(int32_t, INT32_MIN, SIGNED_OVERFLOW_WRAPS)
ARITHMETIC(int64_t, INT64_MIN, SIGNED_OVERFLOW_WRAPS)
ARITHMETIC(uint32_t, 0, 1)
ARITHMETIC(uint64_t, 0, 1)

#define CONVERSION(T, lowest, highest)                        \
  static T checked_to_##T(long double value) {                \
    REQUIRE(value > lowest - 1.0L && value < highest + 1.0L); \
    return value;                                             \
  }

#define CONVERSIONS(bits)                                     \
  CONVERSION(int##bits##_t, INT##bits##_MIN, INT##bits##_MAX) \
  CONVERSION(uint##bits##_t, 0, UINT##bits##_MAX)

CONVERSIONS(8)
CONVERSIONS(16)
CONVERSIONS(32)
CONVERSIONS(64)
