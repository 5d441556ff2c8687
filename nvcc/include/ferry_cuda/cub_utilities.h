/* CUB's macros, operators and small types, and what it offers to a single thread. */
#ifndef FERRY_CUDA_CUB_UTILITIES_H
#define FERRY_CUDA_CUB_UTILITIES_H
#pragma GCC system_header

#include "../cuda_runtime.h"

#include <algorithm>
#include <climits>
#include <iterator>
#include <limits>

/* CUB's headers bring these, and programs rely on that. */
#include <array>
#include <atomic>
#include <cassert>
#include <cfloat>
#include <cstring>
#include <iostream>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <tuple>

#define CUB_VERSION 200802
#define CUB_MAJOR_VERSION 2
#define CUB_MINOR_VERSION 8
#define CUB_SUBMINOR_VERSION 2
#define CUB_NS_QUALIFIER ::cub
#define CUB_NAMESPACE_BEGIN \
    namespace cub           \
    {
#define CUB_NAMESPACE_END }
#define CUB_RUNTIME_FUNCTION __host__ __device__
#define CUB_PTX_ARCH 0
#define CUB_PTX_WARP_THREADS 32
#define CUB_PTX_LOG_WARP_THREADS 5
#define CUB_WARP_THREADS(unused) 32
#define CUB_MAX(a, b) ((a) < (b) ? (b) : (a))
#define CUB_MIN(a, b) ((b) < (a) ? (b) : (a))
#define CUB_QUOTIENT_CEILING(a, b) (((a) + (b)-1) / (b))
#define CUB_ROUND_UP_NEAREST(a, b) (CUB_QUOTIENT_CEILING(a, b) * (b))
#define CubDebug(error) (error)
#define CubDebugExit(error)                                                        \
    (cudaError_t(error) != cudaSuccess                                             \
         ? (fprintf(stderr, "CUDA error at %s:%d\n", __FILE__, __LINE__), exit(1)) \
         : void())

/* clang-format off */
namespace cub {

struct NullType {};
template <class K, class V> struct KeyValuePair {
    typedef K Key;
    typedef V Value;
    K key;
    V value;
    KeyValuePair() = default;
    KeyValuePair(const K &key, const V &value) : key(key), value(value) {}
    bool operator!=(const KeyValuePair &other) const { return key != other.key || value != other.value; }
};

struct Equality { template <class A, class B> bool operator()(const A &a, const B &b) const { return a == b; } };
struct Sum { template <class A, class B> auto operator()(const A &a, const B &b) const -> decltype(a + b) { return a + b; } };
struct Min { template <class A, class B> typename std::common_type<A, B>::type operator()(const A &a, const B &b) const { return b < a ? b : a; } };
struct Max { template <class A, class B> typename std::common_type<A, B>::type operator()(const A &a, const B &b) const { return a < b ? b : a; } };
struct ArgMin { template <class P> P operator()(const P &a, const P &b) const { return b.value < a.value || (b.value == a.value && b.key < a.key) ? b : a; } };
struct ArgMax { template <class P> P operator()(const P &a, const P &b) const { return a.value < b.value || (b.value == a.value && b.key < a.key) ? b : a; } };
struct Inequality { template <class A, class B> bool operator()(const A &a, const B &b) const { return a != b; } };
struct Difference { template <class A, class B> auto operator()(const A &a, const B &b) const -> decltype(a - b) { return a - b; } };
struct Division { template <class A, class B> auto operator()(const A &a, const B &b) const -> decltype(a / b) { return a / b; } };
template <class T> struct CastOp { template <class A> T operator()(const A &a) const { return T(a); } };
template <class Equal> struct InequalityWrapper {
    Equal op;
    InequalityWrapper(Equal equal) : op(equal) {}
    template <class A, class B> bool operator()(const A &a, const B &b) { return !op(a, b); }
};

/** Room for values of any type, with no constructor. */
template <class T, int Count> struct slots_ {
    alignas(T) char bytes[Count * sizeof(T)];
    T &operator[](int index) { return reinterpret_cast<T *>(bytes)[index]; }
};
template <class T> struct Uninitialized : slots_<T, 1> { T &Alias() { return (*this)[0]; } };

template <int N> struct Int2Type { enum { VALUE = N }; };
template <int N> struct Log2 { enum { VALUE = N > 1 ? 32 - __builtin_clz(N - 1) : 0 }; };
template <int N> struct PowerOfTwo { enum { VALUE = (N & (N - 1)) == 0 }; };
template <class T, bool = std::numeric_limits<T>::is_specialized> struct Traits {
    static T Max() { return (std::numeric_limits<T>::max)(); }
    static T Lowest() { return std::numeric_limits<T>::lowest(); }
};
/* A 16-bit real's largest value has the bits just below those of infinity. */
template <class T> struct Traits<T, false> {
    static T Max() { return before(T(HUGE_VALF)); }
    static T Lowest() { return before(T(-HUGE_VALF)); }

  private:
    static T before(T infinity)
    {
        static_assert(sizeof(T) == sizeof(uint16_t), "CUB needs std::numeric_limits of this type");
        uint16_t bits;
        __builtin_memcpy(&bits, &infinity, sizeof bits), bits--;
        __builtin_memcpy((void *)&infinity, &bits, sizeof bits);
        return infinity;
    }
};
template <class T> struct NumericTraits : Traits<T> {};
template <class T> struct FpLimits : Traits<T> {};
template <class A, class B> constexpr A DivideAndRoundUp(A a, B b) { return A(a / b + (a % b != 0)); }

inline int CurrentDevice() { int device = -1; return cudaGetDevice(&device), device; }
inline int DeviceCount() { int count = -1; return cudaGetDeviceCount(&count), count; }
inline cudaError_t SyncStream(cudaStream_t stream) { return cudaStreamSynchronize(stream); }

inline unsigned LaneId() { return ferry_cuda_::lane(); }
inline unsigned WarpId() { return ferry_cuda_::thread_rank() / 32; }
inline unsigned LaneMaskLt() { return (1U << LaneId()) - 1; }
inline unsigned LaneMaskLe() { return (2U << LaneId()) - 1; }
inline unsigned LaneMaskGt() { return ~LaneMaskLe(); }
inline unsigned LaneMaskGe() { return ~LaneMaskLt(); }
inline int RowMajorTid(int x, int y, int) { return (threadIdx.z * y + threadIdx.y) * x + threadIdx.x; }
inline void CTA_SYNC() { __syncthreads(); }
inline void WARP_SYNC(unsigned mask) { __syncwarp(mask); }

/* `first` and `last` are the outermost lanes that may be read, within a run of `Width`. */
template <int Width, class T> T ShuffleIndex(T value, int index, unsigned mask) { return ferry_cuda_::shuffle(mask, value, ferry_cuda_::lane_at(index, Width)); }
template <int Width, class T> T ShuffleUp(T value, int delta, int first, unsigned mask)
{ return ferry_cuda_::shuffle(mask, value, LaneId() - (int(LaneId() % Width) - delta >= first % Width ? delta : 0)); }
template <int Width, class T> T ShuffleDown(T value, int delta, int last, unsigned mask)
{ return ferry_cuda_::shuffle(mask, value, LaneId() + (int(LaneId() % Width) + delta <= last % Width ? delta : 0)); }

enum CacheLoadModifier { LOAD_DEFAULT, LOAD_CA, LOAD_CG, LOAD_CS, LOAD_CV, LOAD_LDG, LOAD_VOLATILE };
enum CacheStoreModifier { STORE_DEFAULT, STORE_WB, STORE_CG, STORE_CS, STORE_WT, STORE_VOLATILE };

/* A thread that reads past its cache may be waiting for another, so it lets the others run. */
template <CacheLoadModifier How, class In> typename std::iterator_traits<In>::value_type ThreadLoad(In from)
{
    if (How == LOAD_CG || How == LOAD_CV || How == LOAD_VOLATILE)
        __nanosleep(0);
    return *from;
}
template <CacheStoreModifier, class Out, class T> void ThreadStore(Out to, T value) { *to = value; }

template <class In, class Size, class T> Size LowerBound(In in, Size count, T value) { return std::lower_bound(in, in + count, value) - in; }
template <class In, class Size, class T> Size UpperBound(In in, Size count, T value) { return std::upper_bound(in, in + count, value) - in; }

} // namespace cub
/* clang-format on */

#endif
