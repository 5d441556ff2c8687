/* Stand-ins for what ferry-nvcc lacks. A program that mentions one builds, and one that reaches it ends with
 * its name and line. assemble-toolkit declares them from the table nvcc/missing.txt. */
#ifndef FERRY_CUDA_MISSING_H
#define FERRY_CUDA_MISSING_H
#pragma GCC system_header

#include "qualifiers.h"

/** End the program, since it has reached what cannot be simulated. With no `file`, the line is the caller's.
 */
FERRY_CUDA_API_ __attribute__((noreturn)) void ferry_cuda_refuse_(const char *file, int line,
                                                                  const char *what);

/* A constant that a declared enum lacks is a cast of a number outside its range. */
#if defined __clang__ && __clang_major__ >= 16 && __clang_major__ < 20
#pragma clang diagnostic ignored "-Wenum-constexpr-conversion"
#endif

/* clang-format off */
#ifdef __cplusplus
/* A stand-in is a plain function, so that a program can take its address. Its first argument, whatever that is,
 * turns into the caller's line, which therefore needs no -g. A call through a pointer of the real function's type
 * passes no such thing, and so the check tells. */
extern "C++" {
/* An object is taken by reference, since it may forbid copies. A number is not, since it may be a constant that has
 * no definition. */
template <class T> struct ferry_cuda_is_class_ { enum { value = __is_class(T) }; };
template <class T, bool = ferry_cuda_is_class_<T>::value> struct ferry_cuda_kind_ { typedef int object; };
template <class T> struct ferry_cuda_kind_<T, false> { typedef int scalar; };
#define FERRY_CUDA_OBJECT_ const T &, typename ferry_cuda_kind_<T>::object = 0
#define FERRY_CUDA_SCALAR_ T, typename ferry_cuda_kind_<T>::scalar = 0

struct ferry_cuda_caller_ {
    const char *file;
    long line, check;
    template <class T> ferry_cuda_caller_(FERRY_CUDA_OBJECT_, const char *in = __builtin_FILE(), int at = __builtin_LINE())
        : file(in), line(at), check(0x66657272 + at) {}
    template <class T> ferry_cuda_caller_(FERRY_CUDA_SCALAR_, const char *in = __builtin_FILE(), int at = __builtin_LINE())
        : file(in), line(at), check(0x66657272 + at) {}
    __attribute__((noreturn)) void refuse(const char *what) const
    { ferry_cuda_refuse_(check - 0x66657272 == line ? file : 0, (int)line, what); }
};

/* `...` copies its arguments, and an object that owns a descriptor may forbid that. So calls that take descriptors
 * have 16 of these first. Through a pointer they would need all 16, and therefore other calls have none. */
struct ferry_cuda_argument_ {
    ferry_cuda_argument_() {}
    template <class T> ferry_cuda_argument_(FERRY_CUDA_OBJECT_) {}
    template <class T> ferry_cuda_argument_(FERRY_CUDA_SCALAR_) {}
};

/* What a device function gives, unless the call names a type. */
struct ferry_cuda_any_ {
    template <class T> operator T() const { __builtin_unreachable(); }
};
}

#define FERRY_CUDA_MISSING_(Result, name, what) extern "C++" inline Result name(ferry_cuda_caller_ caller = 0, ...) { caller.refuse(what); }
#define FERRY_CUDA_FOUR_TIMES_(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__
#define FERRY_CUDA_MISSING_WITH_DESCRIPTORS_(Result, name, what) extern "C++" inline Result name(ferry_cuda_caller_ caller = 0, \
    FERRY_CUDA_FOUR_TIMES_(FERRY_CUDA_FOUR_TIMES_(ferry_cuda_argument_ = 0)), ...) { caller.refuse(what); }
#else
/* In C, a macro of the same name gives the line. */
#define FERRY_CUDA_MISSING_(Result, name, what) static __inline__ Result name() { ferry_cuda_refuse_(0, 0, what); }
#define FERRY_CUDA_MISSING_WITH_DESCRIPTORS_ FERRY_CUDA_MISSING_
static __inline__ void ferry_cuda_use_(int unused, ...) { (void)unused; }
#define FERRY_CUDA_MISSING_CALL_(name, what, ...) \
    (ferry_cuda_refuse_(__FILE__, __LINE__, what), ferry_cuda_use_(0 __VA_OPT__(,) __VA_ARGS__), name())
#endif

#if defined __cplusplus && __cplusplus >= 201103
#define FERRY_CUDA_MISSING_TEMPLATE_(name, what) \
    extern "C++" template <class Result = ferry_cuda_any_, class... Rest> Result name(ferry_cuda_caller_ caller = 0, const Rest &...) { caller.refuse(what); }
#define FERRY_CUDA_MISSING_NUMBER_(Bits, name, what) \
    extern "C++" { struct name { \
        Bits __x; \
        name() = default; \
        template <class T> name(const T &, const char *file = __builtin_FILE(), int line = __builtin_LINE()) { ferry_cuda_refuse_(file, line, what); } \
        template <class T> explicit operator T() const { ferry_cuda_refuse_(0, 0, what); } \
    }; }
#else
#define FERRY_CUDA_MISSING_TEMPLATE_(name, what)
#define FERRY_CUDA_MISSING_NUMBER_(Bits, name, what)
#endif
/* clang-format on */

#endif
