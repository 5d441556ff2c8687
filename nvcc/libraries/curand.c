/* cuRAND's generators of arrays, in their default order.
 *
 * A generator has many lanes, each with its own subsequence, and they give the array a group of values in
 * turn. XORWOW has 4,096 lanes, and a group is one value, or a pair of normal ones. Philox has 65,536, and a
 * group is four values, which several calls may share. */
#include "checks/checks.h"
#include "libraries/traffic.h"

#include <curand.h>
#include <ferry_cuda/random.h>

enum { XORWOW_LANES = 4096, PHILOX_LANES = 65536, PHILOX_GROUP = 4 };

typedef enum { WORDS, UNIFORM, NORMAL, LOG_NORMAL, POISSON } distribution;

/** Where a generator stands. Queued work has a copy. */
typedef struct {
    bool is_philox;
    uint64_t seed;
    uint64_t offset;   /* at which the lanes start when they are next seeded */
    uint64_t position; /* of the next value for Philox, and of the next group for XORWOW */
    void *lanes;       /* XORWOW's states, or the counts of Philox's */
} sequence;

struct curandGenerator_st {
    sequence at;
    bool is_on_host, is_seeded;
    curandOrdering_t order;
    cudaStream_t stream;
    double table_mean; /* for which a GPU would hold a table of Poisson numbers, or 0 */
};

typedef struct {
    sequence at;
    distribution kind;
    bool is_double;
    double mean, deviation;
    void *out;
    size_t count;
} request;

/** How many of the first `groups` fall to this lane. */
static uint64_t share_of_lane(uint64_t groups, unsigned lane, unsigned lanes)
{
    return groups / lanes + (lane < groups % lanes);
}

static void seed_lanes(void *arguments)
{
    const sequence *at = &((const request *)arguments)->at;
    if (!checks_write(at->lanes, at->is_philox ? PHILOX_LANES * sizeof(uint64_t)
                                               : XORWOW_LANES * sizeof(curandStateXORWOW_t)))
        return;
    if (at->is_philox) {
        for (unsigned lane = 0; lane < PHILOX_LANES; lane++)
            ((uint64_t *)at->lanes)[lane] = share_of_lane(at->offset / PHILOX_GROUP, lane, PHILOX_LANES);
        return;
    }
    curandStateXORWOW_t *states = at->lanes, next = ferry_cuda_xorwow_seeded_(at->seed);
    ferry_cuda_xorwow_advance_(&next, at->offset / XORWOW_LANES);
    for (unsigned lane = 0; lane < XORWOW_LANES; lane++) {
        states[lane] = next;
        ferry_cuda_xorwow_advance_(&states[lane], lane < at->offset % XORWOW_LANES);
        ferry_cuda_xorwow_skip_(next.v, 1, true);
    }
}

static bool is_paired(const request *asked)
{
    return asked->kind == NORMAL || asked->kind == LOG_NORMAL;
}

/** The standard normal number at a place in a group. */
static double normal_at(const request *asked, const unsigned *words, unsigned place)
{
    if (asked->is_double) {
        const unsigned *own = words + (size_t)place / 2 * 4;
        double2 pair = ferry_cuda_normal_pair_double_(make_uint4(own[0], own[1], own[2], own[3]));
        return place % 2 ? pair.y : pair.x;
    }
    float2 pair = ferry_cuda_normal_pair_(words[place & ~1U], words[place | 1]);
    return place % 2 ? pair.y : pair.x;
}

static double value_at(const request *asked, const unsigned *words, unsigned place)
{
    switch (asked->kind) {
    case WORDS: return words[place];
    case POISSON: return ferry_cuda_poisson_((words[place] + 0.5) / 4294967296.0, asked->mean);
    case NORMAL: return asked->mean + asked->deviation * normal_at(asked, words, place);
    case LOG_NORMAL: return exp(asked->mean + asked->deviation * normal_at(asked, words, place));
    default:
        if (asked->is_double)
            return ferry_cuda_uniform_double_(words[2 * (size_t)place], words[2 * place + 1]);
        return ferry_cuda_uniform_(words[place]);
    }
}

static void store(const request *asked, size_t index, double value)
{
    if (asked->is_double)
        ((double *)asked->out)[index] = value;
    else if (asked->kind == WORDS || asked->kind == POISSON)
        ((unsigned *)asked->out)[index] = (unsigned)value;
    else
        ((float *)asked->out)[index] = (float)value;
}

static void fill_from_xorwow(const request *asked)
{
    unsigned group = is_paired(asked) ? 2 : 1, words[4] = {0};
    for (size_t i = 0; i < asked->count / group; i++) {
        curandStateXORWOW_t *state =
            (curandStateXORWOW_t *)asked->at.lanes + (asked->at.position + i) % XORWOW_LANES;
        for (unsigned k = 0; k < group << asked->is_double; k++)
            words[k] = ferry_cuda_xorwow_next_(state);
        for (unsigned place = 0; place < group; place++)
            store(asked, i * group + place, value_at(asked, words, place));
    }
}

/* A lane goes on only once its group's last value is taken. */
static void fill_from_philox(const request *asked)
{
    const uint2 key = make_uint2((unsigned)asked->at.seed, (unsigned)(asked->at.seed >> 32));
    const unsigned blocks = asked->is_double ? 2 : 1;
    unsigned words[2 * PHILOX_GROUP] = {0};
    for (size_t i = 0; i < asked->count; i++) {
        unsigned place = (asked->at.position + i) % PHILOX_GROUP;
        unsigned lane = (asked->at.position + i) / PHILOX_GROUP % PHILOX_LANES;
        uint64_t *count = (uint64_t *)asked->at.lanes + lane;
        for (size_t k = 0; k < blocks && (i == 0 || place == 0); k++) {
            uint4 counter = make_uint4((unsigned)(*count + k), (unsigned)((*count + k) >> 32), lane, 0);
            uint4 block = curand_Philox4x32_10(counter, key);
            memcpy(words + 4 * k, &block, sizeof block);
        }
        store(asked, i, value_at(asked, words, place));
        if (place == PHILOX_GROUP - 1)
            *count += blocks;
    }
}

static void fill(void *arguments)
{
    const request *asked = arguments;
    if (!checks_write(asked->out, asked->count * (asked->is_double ? sizeof(double) : sizeof(float))))
        return;
    if (asked->at.is_philox)
        fill_from_philox(asked);
    else
        fill_from_xorwow(asked);
}

static curandStatus_t run(curandGenerator_t generator, const char *name, cudaHostFn_t work, request asked)
{
    asked.at = generator->at;
    if (generator->is_on_host)
        work(&asked);
    else if (ferry_cuda_run_serial_(name, work, &asked, sizeof asked, generator->stream) != cudaSuccess)
        return CURAND_STATUS_LAUNCH_FAILURE;
    return CURAND_STATUS_SUCCESS;
}

static bool make_traffic(curandGenerator_t generator, traffic_row row)
{
    return generator->is_on_host ||
           traffic_make(row, (traffic_call){.stream = generator->stream}) == cudaSuccess;
}

static bool allocate_lanes(curandGenerator_t generator)
{
    size_t bytes = XORWOW_LANES * sizeof(curandStateXORWOW_t);
    if (generator->at.is_philox)
        bytes = PHILOX_LANES * sizeof(uint64_t);
    if (generator->is_on_host)
        return (generator->at.lanes = malloc(bytes)) != NULL;
    return cudaMalloc(&generator->at.lanes, bytes) == cudaSuccess;
}

curandStatus_t curandGenerateSeeds(curandGenerator_t generator)
{
    if (!generator)
        return CURAND_STATUS_NOT_INITIALIZED;
    if (generator->order == CURAND_ORDERING_PSEUDO_SEEDED && !generator->at.is_philox)
        ferry_cuda_refuse_(NULL, 0, "CURAND_ORDERING_PSEUDO_SEEDED");
    if (generator->order == CURAND_ORDERING_PSEUDO_DYNAMIC && !generator->is_on_host)
        note_add("With CURAND_ORDERING_PSEUDO_DYNAMIC, each model of GPU has other numbers than sim.");
    if (!generator->at.lanes && !allocate_lanes(generator))
        return CURAND_STATUS_ALLOCATION_FAILED;
    generator->at.position = generator->at.offset;
    curandStatus_t status = run(generator, __func__, seed_lanes, (request){0});
    if (!make_traffic(generator, TRAFFIC_CURAND_SEED))
        status = CURAND_STATUS_LAUNCH_FAILURE;
    generator->is_seeded = status == CURAND_STATUS_SUCCESS;
    return status;
}

static curandStatus_t generate(curandGenerator_t generator, const char *name, request asked)
{
    if (!generator)
        return CURAND_STATUS_NOT_INITIALIZED;
    if (is_paired(&asked) && asked.count % 2 != 0)
        return CURAND_STATUS_LENGTH_NOT_MULTIPLE;
    curandStatus_t status = generator->is_seeded ? CURAND_STATUS_SUCCESS : curandGenerateSeeds(generator);
    if (status == CURAND_STATUS_SUCCESS && asked.count > 0)
        status = run(generator, name, fill, asked);
    if (status != CURAND_STATUS_SUCCESS)
        return status;
    sequence *at = &generator->at;
    uint64_t taken = is_paired(&asked) && !at->is_philox ? asked.count / 2 : asked.count;
    /* cuRAND adds Philox's groups to an offset that counts values. */
    at->offset += at->is_philox ? (at->position % PHILOX_GROUP + taken) / PHILOX_GROUP : taken;
    at->position += taken;
    return status;
}

#define GENERATE(...) generate(generator, __func__, (request){.out = out, .count = count, __VA_ARGS__})

curandStatus_t curandGenerate(curandGenerator_t generator, unsigned *out, size_t count)
{
    return GENERATE(.kind = WORDS);
}

// clang-format off
#define REAL_DISTRIBUTIONS(T, Suffix) \
    curandStatus_t curandGenerateUniform##Suffix(curandGenerator_t generator, T *out, size_t count) \
    { return GENERATE(.kind = UNIFORM, .is_double = sizeof(T) == sizeof(double)); } \
    curandStatus_t curandGenerateNormal##Suffix(curandGenerator_t generator, T *out, size_t count, T mean, T deviation) \
    { return GENERATE(.kind = NORMAL, .is_double = sizeof(T) == sizeof(double), .mean = mean, .deviation = deviation); } \
    curandStatus_t curandGenerateLogNormal##Suffix(curandGenerator_t generator, T *out, size_t count, T mean, T deviation) \
    { return GENERATE(.kind = LOG_NORMAL, .is_double = sizeof(T) == sizeof(double), .mean = mean, .deviation = deviation); }
REAL_DISTRIBUTIONS(float, )
REAL_DISTRIBUTIONS(double, Double)
// clang-format on

curandStatus_t curandGeneratePoisson(curandGenerator_t generator, unsigned *out, size_t count, double mean)
{
    enum { FIRST_MEAN_WITHOUT_TABLE = 2000, LARGEST_MEAN = 400000 };
    if (!generator)
        return CURAND_STATUS_NOT_INITIALIZED;
    if (!(mean > 0 && mean <= LARGEST_MEAN))
        return CURAND_STATUS_OUT_OF_RANGE;
    if (mean < FIRST_MEAN_WITHOUT_TABLE && mean != generator->table_mean) {
        if ((generator->table_mean > 0 && !make_traffic(generator, TRAFFIC_CURAND_FREE_POISSON_TABLE)) ||
            !make_traffic(generator, TRAFFIC_CURAND_MAKE_POISSON_TABLE))
            return CURAND_STATUS_LAUNCH_FAILURE;
        generator->table_mean = mean;
    }
    return GENERATE(.kind = POISSON, .mean = mean);
}

/* These two are for quasirandom generators only. */

curandStatus_t curandGenerateLongLong(curandGenerator_t generator, unsigned long long *out, size_t count)
{
    (void)out, (void)count;
    return generator ? CURAND_STATUS_TYPE_ERROR : CURAND_STATUS_NOT_INITIALIZED;
}

curandStatus_t curandSetQuasiRandomGeneratorDimensions(curandGenerator_t generator, unsigned dimensions)
{
    return curandGenerateLongLong(generator, NULL, dimensions);
}

static const char *lacking_generator(curandRngType_t type)
{
    switch (type) {
    case CURAND_RNG_PSEUDO_MRG32K3A: return "cuRAND's MRG32k3a generator";
    case CURAND_RNG_PSEUDO_MTGP32: return "cuRAND's MTGP32 generator";
    case CURAND_RNG_PSEUDO_MT19937: return "cuRAND's MT19937 generator";
    default:
        if (type >= CURAND_RNG_QUASI_DEFAULT && type <= CURAND_RNG_QUASI_SCRAMBLED_SOBOL64)
            return "cuRAND's Sobol generator";
        return NULL;
    }
}

static curandStatus_t create(curandGenerator_t *out, curandRngType_t type, bool is_on_host)
{
    if (lacking_generator(type))
        ferry_cuda_refuse_(NULL, 0, lacking_generator(type));
    bool is_philox = type == CURAND_RNG_PSEUDO_PHILOX4_32_10;
    if (!is_philox && type != CURAND_RNG_PSEUDO_DEFAULT && type != CURAND_RNG_PSEUDO_XORWOW)
        return CURAND_STATUS_TYPE_ERROR;
    if (!out || !(*out = malloc(sizeof **out)))
        return CURAND_STATUS_ALLOCATION_FAILED;
    **out = (struct curandGenerator_st){
        .at.is_philox = is_philox, .is_on_host = is_on_host, .order = CURAND_ORDERING_PSEUDO_DEFAULT};
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandCreateGenerator(curandGenerator_t *out, curandRngType_t type)
{
    return create(out, type, false);
}

curandStatus_t curandCreateGeneratorHost(curandGenerator_t *out, curandRngType_t type)
{
    return create(out, type, true);
}

curandStatus_t curandDestroyGenerator(curandGenerator_t generator)
{
    if (!generator)
        return CURAND_STATUS_NOT_INITIALIZED;
    if (generator->table_mean > 0)
        (void)make_traffic(generator, TRAFFIC_CURAND_FREE_POISSON_TABLE);
    if (generator->is_on_host)
        free(generator->at.lanes);
    else if (generator->at.lanes)
        traffic_free(TRAFFIC_CURAND_DESTROY, generator->at.lanes);
    free(generator);
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandSetStream(curandGenerator_t generator, cudaStream_t stream)
{
    if (!generator)
        return CURAND_STATUS_NOT_INITIALIZED;
    generator->stream = stream;
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t generator, unsigned long long seed)
{
    if (!generator)
        return CURAND_STATUS_NOT_INITIALIZED;
    generator->is_seeded &= seed == generator->at.seed;
    generator->at.seed = seed;
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandSetGeneratorOffset(curandGenerator_t generator, unsigned long long offset)
{
    if (!generator)
        return CURAND_STATUS_NOT_INITIALIZED;
    generator->is_seeded = false;
    generator->at.offset = offset;
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandSetGeneratorOrdering(curandGenerator_t generator, curandOrdering_t order)
{
    if (!generator)
        return CURAND_STATUS_NOT_INITIALIZED;
    if (order < CURAND_ORDERING_PSEUDO_BEST || order > CURAND_ORDERING_PSEUDO_DYNAMIC)
        return CURAND_STATUS_OUT_OF_RANGE;
    generator->is_seeded &= order == generator->order;
    generator->order = order;
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandGetVersion(int *version)
{
    if (!version)
        return CURAND_STATUS_OUT_OF_RANGE;
    *version = CURAND_VERSION;
    return CURAND_STATUS_SUCCESS;
}
