/* What instrumented device code calls (driver/instrument.c): the entry points of ThreadSanitizer's interface
 * under names of our own, the check of alignment, and wrappers of the C library's functions. */
#include "checks/access.h"
#include "checks/bounds.h"
#include "checks/races.h"
#include "checks/report.h"
#include "runtime/block.h"

#include <math.h>

#define CALLER __builtin_return_address(0)

/** Declare and begin a function that only device code calls. */
#define ENTRY(type, name, ...)                              \
    FERRY_CUDA_API_ type ferry_cuda_##name##_(__VA_ARGS__); \
    type ferry_cuda_##name##_(__VA_ARGS__)

/* Most accesses are to the thread's index or its stack, and need no site. */
static inline bool is_plainly_private(uintptr_t address)
{
    enum { NEAR_FRAME = 1 << 16 };
    const char *here = __builtin_frame_address(0);
    return address - (uintptr_t)&threadIdx < sizeof threadIdx ||
           address - (uintptr_t)&ferry_cuda_this_block_ < sizeof ferry_cuda_this_block_ ||
           (address - (uintptr_t)here < NEAR_FRAME &&
            ferry_cuda_is_local_(here + (address - (uintptr_t)here)));
}

static inline void check(const volatile void *address, size_t bytes, operation does, const void *instruction)
{
    checker *in = running_checker;
    if (!in || (is_plainly_private((uintptr_t)address) && --in->allowance >= 0))
        return;
    cudaError_t error = access_check(in, (const char *)address, bytes, does, instruction);
    if (error != cudaSuccess)
        block_abandon(error);
}

/* The compiler knows that the address should be a multiple of the size, or of 8 if that is more. */
static inline void check_aligned(const volatile void *address, size_t bytes, operation does,
                                 const void *instruction)
{
    size_t alignment = min_of(bytes, WIDEST_CELL);
    if ((uintptr_t)address % alignment != 0 && running_checker &&
        bounds_report_misaligned(running_checker, instruction, (const char *)address, alignment))
        block_abandon(cudaErrorMisalignedAddress);
    check(address, bytes, does, instruction);
}

/* clang-format off */
#define ACCESS(name, bytes, does) \
    ENTRY(void, tsan_##name##bytes, void *address) { check_aligned(address, bytes, does, CALLER); } \
    ENTRY(void, tsan_unaligned_##name##bytes, void *address) { check(address, bytes, does, CALLER); }
#define ACCESSES(bytes) \
    ACCESS(read, bytes, LOAD) ACCESS(write, bytes, STORE) \
    ACCESS(volatile_read, bytes, VOLATILE_LOAD) ACCESS(volatile_write, bytes, VOLATILE_STORE)
ACCESSES(1) ACCESSES(2) ACCESSES(4) ACCESSES(8) ACCESSES(16)

ENTRY(void, tsan_init, void) {}
ENTRY(void, tsan_read_range, void *start, size_t bytes) { check(start, bytes, BULK_LOAD, CALLER); }
ENTRY(void, tsan_write_range, void *start, size_t bytes) { check(start, bytes, STORE, CALLER); }
ENTRY(void, tsan_vptr_read, void **place) { check(place, sizeof *place, LOAD, CALLER); }
ENTRY(void, tsan_vptr_update, void **place) { check(place, sizeof *place, STORE, CALLER); }
/* clang-format on */

/* ferry_cuda/atomics.h gives CUDA's relaxed atomics the order __ATOMIC_ACQ_REL, so only the other two
 * release. An update is announced as a load and a store, unless it does not use the old value. */
static void check_atomic_store(const volatile void *place, size_t bytes, int order, operation does,
                               const void *instruction)
{
    if (running_checker && (order == __ATOMIC_RELEASE || order == __ATOMIC_SEQ_CST))
        order_fence(running_checker);
    check_aligned(place, bytes, does, instruction);
}

static void check_atomic_update(const volatile void *place, size_t bytes, int order, const void *instruction)
{
    check_aligned(place, bytes, ATOMIC_LOAD, instruction);
    check_atomic_store(place, bytes, order, ATOMIC_UPDATE, instruction);
}

/* clang-format off */
#define FETCH(bits, name) \
    ENTRY(uint##bits##_t, tsan_atomic##bits##_fetch_##name, uint##bits##_t *place, uint##bits##_t value, int order) \
    { check_atomic_update(place, sizeof *place, order, CALLER); return __atomic_fetch_##name(place, value, __ATOMIC_SEQ_CST); }
#define COMPARE(bits, strength) \
    ENTRY(bool, tsan_atomic##bits##_compare_exchange_##strength, uint##bits##_t *place, uint##bits##_t *expected, uint##bits##_t value, int order) \
    { check_atomic_update(place, sizeof *place, order, CALLER); return __atomic_compare_exchange_n(place, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); }
#define ATOMICS(bits) \
    FETCH(bits, add) FETCH(bits, sub) FETCH(bits, and) FETCH(bits, or) FETCH(bits, xor) FETCH(bits, nand) \
    COMPARE(bits, strong) COMPARE(bits, weak) \
    ENTRY(uint##bits##_t, tsan_atomic##bits##_compare_exchange_val, uint##bits##_t *place, uint##bits##_t expected, uint##bits##_t value, int order) \
    { check_atomic_update(place, sizeof *place, order, CALLER); return __sync_val_compare_and_swap(place, expected, value); } \
    ENTRY(uint##bits##_t, tsan_atomic##bits##_exchange, uint##bits##_t *place, uint##bits##_t value, int order) \
    { check_atomic_store(place, sizeof *place, order, ATOMIC_UPDATE, CALLER); return __atomic_exchange_n(place, value, __ATOMIC_SEQ_CST); } \
    ENTRY(uint##bits##_t, tsan_atomic##bits##_load, const uint##bits##_t *place) \
    { check_aligned(place, sizeof *place, ATOMIC_LOAD, CALLER); return __atomic_load_n(place, __ATOMIC_SEQ_CST); } \
    ENTRY(void, tsan_atomic##bits##_store, uint##bits##_t *place, uint##bits##_t value, int order) \
    { check_atomic_store(place, sizeof *place, order, ATOMIC_STORE, CALLER); __atomic_store_n(place, value, __ATOMIC_SEQ_CST); }
// NOLINTNEXTLINE(readability-non-const-parameter): it does not see the builtins' stores
ATOMICS(8) ATOMICS(16) ATOMICS(32) ATOMICS(64)

ENTRY(void, tsan_atomic_signal_fence, void) {}
/* clang-format on */

ENTRY(void, tsan_atomic_thread_fence, int order)
{
    if (running_checker && order != __ATOMIC_ACQUIRE)
        order_fence(running_checker);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

void ferry_cuda_announce_atomic_(void *place, size_t bytes)
{
    check_atomic_update(place, bytes, __ATOMIC_SEQ_CST, CALLER);
}

void ferry_cuda_announce_misaligned_(const volatile void *address, size_t alignment)
{
    if (running_checker &&
        bounds_report_misaligned(running_checker, CALLER, (const char *)address, alignment))
        block_abandon(cudaErrorMisalignedAddress);
}

/** UndefinedBehaviorSanitizer's description of a pointer's use. */
typedef struct {
    const char *file;
    uint32_t line, column;
    const void *type;
    uint8_t log_alignment, kind;
} pointer_use;

/* A GPU faults if it loads or stores the whole object. Whether it does so for a member is its compiler's
 * choice.
 */
ENTRY(void, misaligned, const pointer_use *use, const char *address)
{
    enum { LOADS, STORES, BINDS_REFERENCE };
    if (running_checker && address &&
        bounds_report_misaligned(running_checker, CALLER, address, (size_t)1 << use->log_alignment) &&
        use->kind <= BINDS_REFERENCE)
        block_abandon(cudaErrorMisalignedAddress);
}

static inline void *move(void *to, const void *from, size_t bytes, const void *instruction)
{
    check(from, bytes, BULK_LOAD, instruction);
    check(to, bytes, STORE, instruction);
    return memmove(to, from, bytes);
}

static inline void *set(void *to, int value, size_t bytes, const void *instruction)
{
    check(to, bytes, STORE, instruction);
    return memset(to, value, bytes);
}

ENTRY(int, checked_memcmp, const void *a, const void *b, size_t bytes)
{
    check(a, bytes, BULK_LOAD, CALLER);
    check(b, bytes, BULK_LOAD, CALLER);
    return memcmp(a, b, bytes);
}

/* clang-format off */
#define MEMORY_FUNCTIONS(prefix) \
    ENTRY(void *, prefix##_memcpy, void *to, const void *from, size_t bytes) { return move(to, from, bytes, CALLER); } \
    ENTRY(void *, prefix##_memmove, void *to, const void *from, size_t bytes) { return move(to, from, bytes, CALLER); } \
    ENTRY(void *, prefix##_memset, void *to, int value, size_t bytes) { return set(to, value, bytes, CALLER); }
MEMORY_FUNCTIONS(tsan) MEMORY_FUNCTIONS(checked)

#define STORES_TO(place) check(place, sizeof *(place), STORE, CALLER)
// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define MATHS_FUNCTIONS(T, f) \
    ENTRY(void, checked_sincos##f, T x, T *sine, T *cosine) { T s, c; sincos##f(x, &s, &c); STORES_TO(sine); *sine = s; STORES_TO(cosine); *cosine = c; } \
    ENTRY(T, checked_modf##f, T x, T *whole) { STORES_TO(whole); return modf##f(x, whole); } \
    ENTRY(T, checked_frexp##f, T x, int *exponent) { STORES_TO(exponent); return frexp##f(x, exponent); } \
    ENTRY(T, checked_remquo##f, T x, T y, int *quotient) { STORES_TO(quotient); return remquo##f(x, y, quotient); }
// NOLINTEND(bugprone-macro-parentheses)
MATHS_FUNCTIONS(double, ) MATHS_FUNCTIONS(float, f)

bool checker_note_access(const void *start, size_t bytes, bool writes)
/* clang-format on */
{
    if (device_failure() != cudaSuccess)
        return false;
    cudaError_t error = access_check(running_checker, start, bytes, writes ? STORE : LOAD, NULL);
    if (error != cudaSuccess && block_launch())
        block_abandon(error);
    if (error != cudaSuccess)
        device_fail(error);
    return error == cudaSuccess;
}
