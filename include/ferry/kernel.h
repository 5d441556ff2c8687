/* User kernels, written once in the C that C++ also accepts. docs/kernels.md is the guide. */

/* For example:
 *
 *     FERRY_KERNELS_BEGIN(particles);
 *     FERRY_KERNEL(drift, i, FERRY_INOUT(double, x), FERRY_IN(double, v), FERRY_VALUE(double, dt))
 *     {
 *         x[i] += dt * v[i];
 *     }
 *     FERRY_KERNELS_END(particles);
 *
 *     ferry_launch(drift, ferry_each_row(x), x, v, 0.1);
 *
 * A kernel has 1 to 24 parameters. FERRY_IN, FERRY_OUT and FERRY_INOUT(type, name) are arrays of float,
 * double, int32_t, int64_t, uint32_t, uint64_t or uint8_t; elements of an output that are not written keep
 * their values. FERRY_VALUE(type, name) is a scalar or a plain struct. One array may be passed as both an
 * input and an output only if no item reads an element that another writes; ferry_check_agreement tests that.
 */
#ifndef FERRY_KERNEL_H
#define FERRY_KERNEL_H

#include <ferry/atomic.h>
#include <ferry/each.h>
#include <ferry/launch.h>
#include <ferry/philox.h>

/** FERRY_KERNELS_BEGIN(name) or FERRY_KERNELS_BEGIN(name, "NVRTC options") starts a section at file scope.
 * The host's compiler and NVRTC both compile it, so it holds all that its kernels use: types, macros,
 * constants and static inline helpers. The text of the whole file is embedded in the program. */
#define FERRY_KERNELS_BEGIN(...) FERRY_KERNELS_BEGIN_(__VA_ARGS__, "", 0)
#define FERRY_KERNELS_BEGIN_(name, options, ...)           \
    static const char ferry_options_##name##_[] = options; \
    enum { ferry_first_line_##name##_ = __LINE__ }

#define FERRY_KERNELS_END(name)                                                          \
    extern const char ferry_text_##name##_[] __asm__("ferry_text_" #name "_")            \
        __attribute__((visibility("hidden")));                                           \
    __attribute__((constructor(101))) static void ferry_section_##name##_(void)          \
    {                                                                                    \
        __asm__(".ifndef ferry_text_" #name "_\n.pushsection .rodata\nferry_text_" #name \
                "_: .incbin \"" __FILE__ "\"\n.byte 0\n.popsection\n.endif");            \
        ferry_add_section_(&ferry_unit_, __FILE__, ferry_first_line_##name##_, __LINE__, \
                           ferry_text_##name##_, ferry_options_##name##_);               \
    }                                                                                    \
    struct ferry_semicolon_

/** Starts the definition of a kernel, whose body runs once for each item, with its number in the int64_t
 *  `index`. Items run in any order and at once. Outside a section, it is a host-only kernel. */
#define FERRY_KERNEL(name, index, ...)                                                                    \
    FERRY_BODY_HEAD_(name, index, __VA_ARGS__);                                                           \
    FERRY_ARGUMENTS_(name, __VA_ARGS__);                                                                  \
    static void ferry_host_##name##_(const void *ferry_given_, int64_t ferry_first_, int64_t ferry_last_) \
    {                                                                                                     \
        const ferry_arguments_##name##_ ferry_own_ = *(const ferry_arguments_##name##_ *)ferry_given_;    \
        FERRY_SIMD_                                                                                       \
        for (int64_t ferry_item_ = ferry_first_; ferry_item_ < ferry_last_; ferry_item_++)                \
            ferry_body_##name##_(ferry_item_ FERRY_EACH_(FERRY_AS_ARGUMENT_, ferry_own_., __VA_ARGS__));  \
    }                                                                                                     \
    FERRY_DESCRIBE_(name, (FERRY_BODY_, #name, NULL, NULL), __VA_ARGS__)                                  \
    FERRY_BODY_HEAD_(name, index, __VA_ARGS__)

/** Declares a pair: a kernel made of a host function, which is called once for each launch, and a CUDA
 * kernel. Both take the parameters as listed. `cuda` is one of: FERRY_CUDA_SOURCE(entry, text)  the
 * __global__ function `entry` in a constant string, for NVRTC FERRY_CUDA_KERNEL(entry)        a kernel that
 * nvcc compiles with this file; other compilers leave it out FERRY_HOST_ONLY */
#define FERRY_PAIR(name, host, cuda, ...)                                                                 \
    FERRY_ARGUMENTS_(name, __VA_ARGS__);                                                                  \
    static void ferry_host_##name##_(const void *ferry_given_, int64_t ferry_first_, int64_t ferry_last_) \
    {                                                                                                     \
        const ferry_arguments_##name##_ *ferry_own_ = (const ferry_arguments_##name##_ *)ferry_given_;    \
        (void)ferry_first_, (void)ferry_last_;                                                            \
        FERRY_CALL_(host, FERRY_EACH_(FERRY_AS_ARGUMENT_, ferry_own_->, __VA_ARGS__));                    \
    }                                                                                                     \
    FERRY_DESCRIBE_(name, cuda, __VA_ARGS__)                                                              \
    struct ferry_semicolon_

#define FERRY_HOST_ONLY (FERRY_HOST_ONLY_, NULL, NULL, NULL)
#define FERRY_CUDA_SOURCE(entry, text) (FERRY_SOURCE_, #entry, text, NULL)
#if defined(__CUDACC__) && !defined(FERRY_CUDA_API_) /* not ferry-nvcc, on whose sim the host function runs \
                                                      */
#define FERRY_CUDA_KERNEL(entry) (FERRY_NVCC_, #entry, NULL, (ferry_find_compiled_<decltype(&entry), &entry>))
template <typename Entry, Entry entry> static int ferry_find_compiled_(void **function)
{
    return cudaGetFuncBySymbol(reinterpret_cast<cudaFunction_t *>(function),
                               reinterpret_cast<const void *>(entry));
}
#else
#define FERRY_CUDA_KERNEL(entry) (FERRY_NVCC_, #entry, NULL, NULL)
#endif

/* The rest serves the macros above. */

__attribute__((unused)) static char ferry_unit_;

#define FERRY_BODY_HEAD_(name, index, ...)                                  \
    static inline __attribute__((always_inline)) void ferry_body_##name##_( \
        __attribute__((unused)) int64_t index FERRY_EACH_(FERRY_AS_PARAMETER_, , __VA_ARGS__))

#define FERRY_AS_MEMBER_(k, passing, dtype, type, given, name) type name;
#define FERRY_AS_GIVEN_(k, passing, dtype, type, given, name) , given name
#define FERRY_AS_STORED_(k, passing, dtype, type, given, name) memcpy(&ferry_own_.name, &name, sizeof(type));
#define FERRY_AS_ROW_(k, passing, dtype, type, given, name) \
    {#name, passing, dtype, offsetof(k, name), sizeof(type), 0},
#define FERRY_CALL_(function, ...) FERRY_CALL_WITH_(function, __VA_ARGS__)
#define FERRY_CALL_WITH_(function, nothing, ...) function(__VA_ARGS__)

#define FERRY_ARGUMENTS_(name, ...)                  \
    typedef struct {                                 \
        FERRY_EACH_(FERRY_AS_MEMBER_, , __VA_ARGS__) \
    } ferry_arguments_##name##_

#define FERRY_DESCRIBE_(name, device, ...)                                                        \
    static const ferry_parameter_ ferry_parameters_##name##_[] = {                                \
        FERRY_EACH_(FERRY_AS_ROW_, ferry_arguments_##name##_, __VA_ARGS__)};                      \
    static ferry_kernel_ ferry_kernel_##name##_ = {sizeof(ferry_kernel_),                         \
                                                   #name,                                         \
                                                   __FILE__,                                      \
                                                   __LINE__,                                      \
                                                   &ferry_unit_,                                  \
                                                   ferry_parameters_##name##_,                    \
                                                   sizeof ferry_parameters_##name##_ /            \
                                                       sizeof(ferry_parameter_),                  \
                                                   sizeof(ferry_arguments_##name##_),             \
                                                   ferry_host_##name##_,                          \
                                                   FERRY_UNPACK_ device,                          \
                                                   NULL};                                         \
    __attribute__((constructor(102))) static void ferry_add_##name##_to_catalogue_(void)          \
    {                                                                                             \
        ferry_add_kernel_(&ferry_kernel_##name##_);                                               \
    }                                                                                             \
    __attribute__((unused)) static inline ferry_status ferry_launch_##name##_(                    \
        ferry_site ferry_site_, ferry_agreement_check_ ferry_checks_,                             \
        ferry_items ferry_items_ FERRY_EACH_(FERRY_AS_GIVEN_, , __VA_ARGS__))                     \
    {                                                                                             \
        ferry_arguments_##name##_ ferry_own_;                                                     \
        FERRY_EACH_(FERRY_AS_STORED_, , __VA_ARGS__)                                              \
        return ferry_launch_(ferry_site_, &ferry_checks_, &ferry_kernel_##name##_, &ferry_items_, \
                             &ferry_own_);                                                        \
    }

// clang-format off
#define FERRY_DTYPES_(X) \
    X(float, FERRY_F32) X(double, FERRY_F64) X(int32_t, FERRY_I32) X(int64_t, FERRY_I64) X(uint32_t, FERRY_U32) \
    X(uint64_t, FERRY_U64) X(uint8_t, FERRY_U8)
// clang-format on
#ifdef __cplusplus
#define FERRY_DTYPE_OF_(type, dtype)                    \
    constexpr ferry_dtype ferry_dtype_of_(const type *) \
    {                                                   \
        return dtype;                                   \
    }
FERRY_DTYPES_(FERRY_DTYPE_OF_)
#define FERRY_DTYPE_(type) ferry_dtype_of_(static_cast<const type *>(nullptr))
#else
#define FERRY_DTYPE_OF_(type, dtype) , type : dtype
#define FERRY_DTYPE_(type) _Generic((type)0 FERRY_DTYPES_(FERRY_DTYPE_OF_))
#endif

/* For gcc only. Under `omp simd`, clang makes all SIMD lanes share one copy of a body's local arrays. */
#if defined(_OPENMP) && !defined(__clang__) && !defined(__NVCOMPILER) && !defined(__INTEL_COMPILER)
#define FERRY_SIMD_ _Pragma("omp simd")
#else
#define FERRY_SIMD_
#endif

#endif
