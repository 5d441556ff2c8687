/* cuRAND's interface for kernels. XORWOW and Philox give a GPU's numbers. The other generators end the
 * program when it reaches them. */
#ifndef CURAND_KERNEL_H_
#define CURAND_KERNEL_H_
#pragma GCC system_header

#include "curand.h"
#include "ferry_cuda/random.h"

/* CUDA's header brings these, and programs rely on that. */
#include <stdlib.h>
#include <string.h>

typedef struct curandStateXORWOW curandStateXORWOW, curandState, curandState_t;

typedef struct curandStatePhilox4_32_10 {
    uint4 ctr, output;
    uint2 key;
    unsigned STATE; /* the next word of `output` */
    int boxmuller_flag, boxmuller_flag_double;
    float boxmuller_extra;
    double boxmuller_extra_double;
} curandStatePhilox4_32_10_t;

#ifdef __cplusplus

/* XORWOW. */

inline unsigned curand(curandStateXORWOW_t *state)
{
    return ferry_cuda_xorwow_next_(state);
}

inline void skipahead(unsigned long long steps, curandStateXORWOW_t *state)
{
    ferry_cuda_xorwow_advance_(state, steps);
}

inline void skipahead_sequence(unsigned long long sequences, curandStateXORWOW_t *state)
{
    ferry_cuda_xorwow_skip_(state->v, sequences, true);
}

inline void curand_init(unsigned long long seed, unsigned long long sequence, unsigned long long offset,
                        curandStateXORWOW_t *state)
{
    *state = ferry_cuda_xorwow_seeded_(seed);
    skipahead_sequence(sequence, state);
    skipahead(offset, state);
}

inline double curand_uniform_double(curandStateXORWOW_t *state)
{
    unsigned low = curand(state);
    return ferry_cuda_uniform_double_(low, curand(state));
}

/* Philox. The upper half of its counter is the subsequence, and each count gives four words. */

inline void ferry_cuda_philox_count_(curandStatePhilox4_32_10_t *state, uint64_t low, uint64_t high)
{
    uint64_t new_low = low + (state->ctr.x | uint64_t(state->ctr.y) << 32);
    uint64_t new_high = high + (state->ctr.z | uint64_t(state->ctr.w) << 32) + (new_low < low);
    state->ctr = make_uint4(new_low, new_low >> 32, new_high, new_high >> 32);
    state->output = curand_Philox4x32_10(state->ctr, state->key);
}

inline unsigned curand(curandStatePhilox4_32_10_t *state)
{
    const unsigned words[] = {state->output.x, state->output.y, state->output.z, state->output.w};
    unsigned word = words[state->STATE % 4];
    state->STATE = (state->STATE + 1) % 4;
    if (state->STATE == 0)
        ferry_cuda_philox_count_(state, 1, 0);
    return word;
}

inline void skipahead(unsigned long long steps, curandStatePhilox4_32_10_t *state)
{
    unsigned word = state->STATE + steps % 4;
    state->STATE = word % 4;
    ferry_cuda_philox_count_(state, steps / 4 + word / 4, 0);
}

inline void skipahead_sequence(unsigned long long sequences, curandStatePhilox4_32_10_t *state)
{
    ferry_cuda_philox_count_(state, 0, sequences);
}

inline void curand_init(unsigned long long seed, unsigned long long sequence, unsigned long long offset,
                        curandStatePhilox4_32_10_t *state)
{
    *state = curandStatePhilox4_32_10_t();
    state->key = make_uint2(seed, seed >> 32);
    state->STATE = offset % 4;
    ferry_cuda_philox_count_(state, offset / 4, sequence);
}

inline double curand_uniform_double(curandStatePhilox4_32_10_t *state)
{
    return (curand(state) + 1.0) / 4294967296.0;
}

/* The other generators have a GPU's sizes, since programs allocate and copy their states. */

/* clang-format off */
#define FERRY_CUDA_LACKS_GENERATOR_(State, words, Word, what) \
    typedef struct State { \
        Word unused[words]; \
    } State##_t; \
    inline unsigned curand(State *) { ferry_cuda_refuse_(NULL, 0, "cuRAND's " what " generator"); } \
    inline double curand_uniform_double(State *state) { return curand(state); } \
    inline float curand_normal(State *state) { return curand(state); } \
    inline double curand_normal_double(State *state) { return curand(state); } \
    inline float curand_log_normal(State *state, float, float) { return curand(state); } \
    inline double curand_log_normal_double(State *state, double, double) { return curand(state); } \
    template <class A, class B> void curand_init(A, B, State *state) { curand(state); } \
    template <class A, class B, class C> void curand_init(A, B, C, State *state) { curand(state); } \
    inline void skipahead(unsigned long long, State *state) { curand(state); } \
    inline void skipahead_sequence(unsigned long long, State *state) { curand(state); } \
    inline void skipahead_subsequence(unsigned long long, State *state) { curand(state); }
FERRY_CUDA_LACKS_GENERATOR_(curandStateMRG32k3a, 6, double, "MRG32k3a")
FERRY_CUDA_LACKS_GENERATOR_(curandStateSobol32, 35, unsigned, "Sobol")
FERRY_CUDA_LACKS_GENERATOR_(curandStateScrambledSobol32, 35, unsigned, "Sobol")
FERRY_CUDA_LACKS_GENERATOR_(curandStateSobol64, 67, double, "Sobol")
FERRY_CUDA_LACKS_GENERATOR_(curandStateScrambledSobol64, 67, double, "Sobol")
FERRY_CUDA_LACKS_GENERATOR_(curandStateMtgp32, 514, double, "MTGP32")
/* clang-format on */

typedef struct mtgp32_params_fast {
    unsigned unused;
} mtgp32_params_fast_t;
typedef struct mtgp32_kernel_params {
    unsigned unused;
} mtgp32_kernel_params_t;
static mtgp32_params_fast_t mtgp32dc_params_fast_11213[1];
#define CURAND_NUM_MTGP32_PARAMS 200

/* The distributions, for any generator. */

template <class State> uint4 curand4(State *state)
{
    return uint4{curand(state), curand(state), curand(state), curand(state)};
}

template <class State> float curand_uniform(State *state)
{
    return ferry_cuda_uniform_(curand(state));
}

template <class State> float4 curand_uniform4(State *state)
{
    return float4{curand_uniform(state), curand_uniform(state), curand_uniform(state), curand_uniform(state)};
}

template <class State> double2 curand_uniform2_double(State *state)
{
    uint4 words = curand4(state);
    return double2{ferry_cuda_uniform_double_(words.x, words.y),
                   ferry_cuda_uniform_double_(words.z, words.w)};
}

template <class State> double4 curand_uniform4_double(State *state)
{
    double2 first = curand_uniform2_double(state), second = curand_uniform2_double(state);
    return double4{first.x, first.y, second.x, second.y};
}

template <class State> float2 curand_normal2(State *state)
{
    unsigned for_radius = curand(state);
    return ferry_cuda_normal_pair_(for_radius, curand(state));
}

template <class State> double2 curand_normal2_double(State *state)
{
    return ferry_cuda_normal_pair_double_(curand4(state));
}

/* Normal numbers come in pairs, so the state keeps the second for the next call of the same kind. */
template <class T, class Draw> T ferry_cuda_half_of_pair_(int kind, int &kept_kind, T &kept, Draw draw_pair)
{
    if (kept_kind == kind) {
        kept_kind = 0;
        return kept;
    }
    auto pair = draw_pair();
    kept_kind = kind;
    kept = pair.y;
    return pair.x;
}

/* clang-format off */
#define FERRY_CUDA_NORMALS_(T, suffix) \
    template <class State> T##4 curand_normal4##suffix(State *state) \
    { \
        T##2 first = curand_normal2##suffix(state), second = curand_normal2##suffix(state); \
        return T##4{first.x, first.y, second.x, second.y}; \
    } \
    template <class State> T##2 curand_log_normal2##suffix(State *state, T mean, T deviation) \
    { \
        T##2 pair = curand_normal2##suffix(state); \
        return T##2{T(exp(mean + deviation * pair.x)), T(exp(mean + deviation * pair.y))}; \
    } \
    template <class State> T##4 curand_log_normal4##suffix(State *state, T mean, T deviation) \
    { \
        T##2 first = curand_log_normal2##suffix(state, mean, deviation); \
        T##2 second = curand_log_normal2##suffix(state, mean, deviation); \
        return T##4{first.x, first.y, second.x, second.y}; \
    } \
    template <class State> T curand_normal##suffix(State *state) \
    { \
        return ferry_cuda_half_of_pair_(1, state->boxmuller_flag##suffix, state->boxmuller_extra##suffix, \
                                        [=] { return curand_normal2##suffix(state); }); \
    } \
    template <class State> T curand_log_normal##suffix(State *state, T mean, T deviation) \
    { \
        return ferry_cuda_half_of_pair_(2, state->boxmuller_flag##suffix, state->boxmuller_extra##suffix, \
                                        [=] { return curand_log_normal2##suffix(state, mean, deviation); }); \
    }
FERRY_CUDA_NORMALS_(float, )
FERRY_CUDA_NORMALS_(double, _double)
/* clang-format on */

/* For a small mean, Knuth's method counts the uniform factors that keep a product above e^-mean. For a large
 * one, the distribution is taken for a normal one. */
enum { FERRY_CUDA_SMALL_MEAN_ = 64, FERRY_CUDA_LARGE_MEAN_ = 4000 };

template <class State> unsigned curand_poisson(State *state, double mean)
{
    if (mean > FERRY_CUDA_LARGE_MEAN_)
        return unsigned(fmin(sqrt(mean) * curand_normal_double(state) + mean + 0.5, UINT32_MAX));
    if (mean >= FERRY_CUDA_SMALL_MEAN_)
        return ferry_cuda_poisson_((curand(state) + 0.5) / 4294967296.0, mean);
    unsigned count = 0;
    for (float product = expf(mean) * curand_uniform(state); product > 1; product *= curand_uniform(state))
        count++;
    return count;
}

template <class State> uint4 curand_poisson4(State *state, double mean)
{
    if (mean <= FERRY_CUDA_LARGE_MEAN_)
        return uint4{curand_poisson(state, mean), curand_poisson(state, mean), curand_poisson(state, mean),
                     curand_poisson(state, mean)};
    double4 normal = curand_normal4_double(state);
    auto rounded = [=](double x) { return unsigned(fmin(sqrt(mean) * x + mean + 0.5, UINT32_MAX)); };
    return uint4{rounded(normal.x), rounded(normal.y), rounded(normal.z), rounded(normal.w)};
}

#endif
#endif
