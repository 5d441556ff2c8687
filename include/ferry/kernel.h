/* User kernels, written once in the C that C++ also accepts. docs/arrays/kernels.md is the guide. */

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
 * A kernel has 1 to 24 parameters, which <ferry/kernel_parameters.h> describes. */
#ifndef FERRY_KERNEL_H
#define FERRY_KERNEL_H

#include <ferry/atomic.h>
#include <ferry/kernel_loop.h>
#include <ferry/kernel_parameters.h>
#include <ferry/launch.h>
#include <ferry/philox.h>
#include <stdlib.h>

/** FERRY_KERNELS_BEGIN(name) or FERRY_KERNELS_BEGIN(name, "NVRTC options", MACRO...) starts a section at file
 * scope. The host's compiler and NVRTC both compile it, so it holds or includes the types, constants and
 * static inline helpers that its kernels use. Each MACRO gets the same definition, or none, in both
 * compilers: list those that a flag or an #if outside the section decides. The text of the whole file is
 * embedded in the program. */
#define FERRY_KERNELS_BEGIN(...) \
    FERRY_KERNELS_BEGIN_("NDEBUG," #__VA_ARGS__, FERRY_STRING_(NDEBUG, __VA_ARGS__), __VA_ARGS__, "", 0)
#define FERRY_KERNELS_BEGIN_(macros, expansions, name, options, ...) \
    static const ferry_section_ ferry_section_##name##_ = {__LINE__, options, macros, expansions}
#define FERRY_HAS_DOUBLE_MATHS_ (sizeof(sqrt(1.0F)) == sizeof(double)) /* NOLINT: it is meant */
#define FERRY_KERNELS_END(name)                                                             \
    extern const char ferry_text_##name##_[] __asm__("ferry_text_" #name "_")               \
        __attribute__((visibility("hidden")));                                              \
    __attribute__((constructor(101))) static void ferry_register_section_##name##_(void)    \
    {                                                                                       \
        __asm__(".ifndef ferry_text_" #name "_\n.pushsection .rodata\nferry_text_" #name    \
                "_: .incbin \"" __FILE__ "\"\n.byte 0\n.popsection\n.endif");               \
        ferry_register_section_(&ferry_section_##name##_, &ferry_unit_, __FILE__, __LINE__, \
                                ferry_text_##name##_, FERRY_HAS_DOUBLE_MATHS_);             \
    }                                                                                       \
    struct ferry_semicolon_

/** Starts the definition of a kernel, whose body runs once for each item. `index` names the item's int64_t
 * index, as in `i`, or its two or three, as in `(i, j, k)`. Items run in any order and at once. Outside a
 * section, it is a host-only kernel. */
#define FERRY_KERNEL(name, index, ...)                                                                       \
    FERRY_STATIC_ASSERT_(FERRY_INDEX_COUNT_(index) <= 3,                                                     \
                         "a kernel has 1 to 3 indices: loop over further axes in its body");                 \
    FERRY_CHECK_PARAMETERS_(__VA_ARGS__)                                                                     \
    FERRY_BODY_HEAD_(name, index, __VA_ARGS__);                                                              \
    FERRY_ARGUMENTS_(name, __VA_ARGS__);                                                                     \
    FERRY_DEFINE_LOOP_(name, __VA_ARGS__)                                                                    \
    FERRY_DESCRIBE_(name, ferry_loop_##name##_, FERRY_INDEX_COUNT_(index), (FERRY_BODY_, #name, NULL, NULL), \
                    __VA_ARGS__)                                                                             \
    FERRY_BODY_HEAD_(name, index, __VA_ARGS__)

/** Declares a pair: a kernel made of a host function, which is called once for each launch, and a CUDA
 * kernel. Both take the parameters as listed, which are pointers and values. `cuda` is one of:
 *
 *     FERRY_CUDA_SOURCE(entry, text)    the __global__ function `entry` in a constant string, for NVRTC
 *     FERRY_CUDA_KERNEL(entry)          a kernel that nvcc compiles with this file; other compilers skip it
 *     FERRY_HOST_ONLY
 */
#define FERRY_PAIR(name, host, cuda, ...)                                                              \
    FERRY_CHECK_PARAMETERS_(__VA_ARGS__)                                                               \
    FERRY_ARGUMENTS_(name, __VA_ARGS__);                                                               \
    static void ferry_host_##name##_(const void *ferry_given_, const ferry_share_ *ferry_part_)        \
    {                                                                                                  \
        const ferry_arguments_##name##_ *ferry_own_ = (const ferry_arguments_##name##_ *)ferry_given_; \
        (void)ferry_part_;                                                                             \
        FERRY_CALL_(host, FERRY_EACH_(FERRY_AS_ARGUMENT_, , __VA_ARGS__));                             \
    }                                                                                                  \
    FERRY_DESCRIBE_(name, ferry_host_##name##_, 1, cuda, __VA_ARGS__)                                  \
    struct ferry_semicolon_

#define FERRY_HOST_ONLY (FERRY_HOST_ONLY_, NULL, NULL, NULL)
#define FERRY_CUDA_SOURCE(entry, text) (FERRY_SOURCE_, #entry, text, NULL)
/* Under ferry-nvcc, which defines FERRY_CUDA_API_, a pair runs its host function on sim. */
#if defined(__CUDACC__) && !defined(FERRY_CUDA_API_)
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

#define FERRY_STRING_(...) FERRY_STRING_NOW_(__VA_ARGS__)
#define FERRY_STRING_NOW_(...) #__VA_ARGS__

/* On a GPU, abs takes any signed type. C's would first cut its argument down to an int. */
#if !defined(__cplusplus) && !defined(abs)
// clang-format off
#define abs(x) _Generic((x), float: fabsf, double: fabs, long double: fabsl, long: labs, long long: llabs, default: abs)(x)
// clang-format on
#endif

/* A limit of the kernel language is reported by one of these assertions. The other macros go on as best they
 * can, so as to add few errors of their own. */
#define FERRY_CHECK_PARAMETERS_(...)                                                          \
    FERRY_STATIC_ASSERT_(FERRY_EACH_COUNT_(__VA_ARGS__) <= 24,                                \
                         "a kernel has at most 24 parameters: put its values into a struct"); \
    FERRY_EACH_(FERRY_AS_CHECK_, , __VA_ARGS__)
#define FERRY_AS_CHECK_(k, kind, passing, dtype, type, given, name, detail)                                 \
    FERRY_STATIC_ASSERT_((dtype) != FERRY_NO_DTYPE_,                                                        \
                         "the elements of " #name " have to be float, double, int32_t, int64_t, uint32_t, " \
                         "uint64_t, uint8_t, ferry_c64 or ferry_c128");                                     \
    kind##CHECK_(dtype, name, detail)
#define FERRY_PACKED_CHECK_(dtype, name, detail)
#define FERRY_COPIED_CHECK_(dtype, name, detail)
#define FERRY_LOADED_CHECK_(dtype, name, detail)
#define FERRY_VIEWED_CHECK_(dtype, name, axes)       \
    FERRY_STATIC_ASSERT_((axes) >= 1 && (axes) <= 4, \
                         #name " can have 1 to 4 axes: reshape it, or pass it as a pointer");
#define FERRY_REDUCED_CHECK_(dtype, name, detail)                       \
    FERRY_STATIC_ASSERT_((dtype) != FERRY_C64 && (dtype) != FERRY_C128, \
                         #name " cannot be complex: give its two parts a parameter each");
#define FERRY_DEPOSITED_CHECK_(dtype, name, axes) \
    FERRY_VIEWED_CHECK_(dtype, name, axes)        \
    FERRY_REDUCED_CHECK_(dtype, name, axes)       \
    FERRY_STATIC_ASSERT_((dtype) != FERRY_U8,     \
                         "a kernel cannot deposit into the bytes of " #name ": use uint32_t");
#define FERRY_NO_DTYPE_ ((ferry_dtype)15)

/* A parameter's member in the struct of arguments. */
#define FERRY_PACKED_MEMBER_ FERRY_PACKED_TYPE_
#define FERRY_COPIED_MEMBER_ FERRY_COPIED_TYPE_
#define FERRY_LOADED_MEMBER_(type, detail) \
    union {                                \
        const type *address;               \
        type value;                        \
    }
#define FERRY_VIEWED_MEMBER_ FERRY_VIEWED_TYPE_
#define FERRY_REDUCED_MEMBER_ FERRY_REDUCED_TYPE_
#define FERRY_DEPOSITED_MEMBER_ FERRY_DEPOSITED_TYPE_

#define FERRY_AS_MEMBER_(k, kind, passing, dtype, type, given, name, detail) kind##MEMBER_(type, detail) name;
#define FERRY_AS_GIVEN_(k, kind, passing, dtype, type, given, name, detail) , given name
#define FERRY_AS_STORED_(k, kind, passing, dtype, type, given, name, detail) \
    memcpy(&ferry_own_.name, &name, sizeof(given));
#define FERRY_AS_ROW_(k, kind, passing, dtype, type, given, name, detail) \
    {#name, passing, dtype, offsetof(k, name), sizeof(((k *)0)->name), detail},
#define FERRY_CALL_(function, ...) FERRY_CALL_WITH_(function, __VA_ARGS__)
#define FERRY_CALL_WITH_(function, nothing, ...) function(__VA_ARGS__)

#define FERRY_ARGUMENTS_(name, ...)                  \
    typedef struct {                                 \
        FERRY_EACH_(FERRY_AS_MEMBER_, , __VA_ARGS__) \
    } ferry_arguments_##name##_

#define FERRY_DESCRIBE_(name, host, indices, device, ...)                                         \
    static const ferry_parameter_ ferry_parameters_##name##_[] = {                                \
        FERRY_EACH_(FERRY_AS_ROW_, ferry_arguments_##name##_, __VA_ARGS__)};                      \
    static ferry_kernel_ ferry_kernel_##name##_ = {#name,                                         \
                                                   __FILE__,                                      \
                                                   __LINE__,                                      \
                                                   &ferry_unit_,                                  \
                                                   ferry_parameters_##name##_,                    \
                                                   sizeof ferry_parameters_##name##_ /            \
                                                       sizeof(ferry_parameter_),                  \
                                                   sizeof(ferry_arguments_##name##_),             \
                                                   indices,                                       \
                                                   host,                                          \
                                                   FERRY_UNPACK_ device,                          \
                                                   NULL};                                         \
    __attribute__((constructor(102))) static void ferry_add_##name##_to_catalogue_(void)          \
    {                                                                                             \
        ferry_register_kernel_(&ferry_kernel_##name##_);                                          \
    }                                                                                             \
    __attribute__((destructor(102))) static void ferry_remove_##name##_from_catalogue_(void)      \
    {                                                                                             \
        ferry_unregister_kernel_(&ferry_kernel_##name##_);                                        \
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

/* A value may also be a long long, which is no int64_t, or any struct. */
#define FERRY_VALUE_TYPES_(X, ...)       \
    FERRY_ELEMENT_TYPES_(X, __VA_ARGS__) \
    X(long long, FERRY_I64, , __VA_ARGS__) X(unsigned long long, FERRY_U64, , __VA_ARGS__)

#ifdef __cplusplus
#define FERRY_DTYPE_OF_(type, dtype, wide, function) \
    constexpr ferry_dtype function(const type *)     \
    {                                                \
        return dtype;                                \
    }
FERRY_VALUE_TYPES_(FERRY_DTYPE_OF_, ferry_value_dtype_of_)
FERRY_DTYPE_OF_(volatile void, FERRY_U8, , ferry_value_dtype_of_)
FERRY_ELEMENT_TYPES_(FERRY_DTYPE_OF_, ferry_dtype_of_)
FERRY_DTYPE_OF_(volatile void, FERRY_NO_DTYPE_, , ferry_dtype_of_)
#define FERRY_VALUE_DTYPE_(type) ferry_value_dtype_of_(static_cast<type *>(nullptr))
#define FERRY_STATIC_ASSERT_ static_assert
#define FERRY_DTYPE_(type) ferry_dtype_of_(static_cast<type *>(nullptr))
#else
#define FERRY_DTYPE_OF_(type, dtype, wide, unused) , type : dtype
#define FERRY_VALUE_DTYPE_(type) \
    _Generic(*(type *)0 FERRY_VALUE_TYPES_(FERRY_DTYPE_OF_, 0), default : FERRY_U8)
#define FERRY_DTYPE_(type) \
    _Generic(*(type *)0 FERRY_ELEMENT_TYPES_(FERRY_DTYPE_OF_, 0), default : FERRY_NO_DTYPE_)
#define FERRY_STATIC_ASSERT_ _Static_assert
#endif

#endif
