/* The parts of cuRAND's arithmetic that are too long for a header: XORWOW's skips, and Poisson numbers. */
#include "runtime/runtime.h"

#include <ferry_cuda/random.h>

/* A step of XORWOW's five words is linear in their 160 bits. So 2^k steps are a matrix, and squaring that
 * gives the one for 2^(k+1). A matrix is kept as the image of each bit. */
enum { WORDS = 5, BITS = 32 * WORDS, SEQUENCE_LOG = 67, POWERS = SEQUENCE_LOG + 64 };

typedef struct {
    unsigned image[BITS][WORDS];
} bit_matrix;

static bit_matrix powers[POWERS];

static void apply(const bit_matrix *matrix, unsigned words[WORDS])
{
    unsigned sum[WORDS] = {0};
    for (int word = 0; word < WORDS; word++)
        for (unsigned left = words[word]; left; left &= left - 1)
            for (int i = 0; i < WORDS; i++)
                sum[i] ^= matrix->image[32 * word + __builtin_ctz(left)][i];
    memcpy(words, sum, sizeof sum);
}

static void compute_powers(void)
{
    for (int bit = 0; bit < BITS; bit++) {
        powers[0].image[bit][bit / 32] = 1U << bit % 32;
        ferry_cuda_xorwow_shift_(powers[0].image[bit]);
    }
    for (int k = 1; k < POWERS; k++) {
        powers[k] = powers[k - 1];
        for (int bit = 0; bit < BITS; bit++)
            apply(&powers[k - 1], powers[k].image[bit]);
    }
}

void ferry_cuda_xorwow_skip_(unsigned words[WORDS], unsigned long long count, bool of_sequences)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    for (; count; count &= count - 1) {
        pthread_once(&once, compute_powers);
        apply(&powers[__builtin_ctzll(count) + (of_sequences ? SEQUENCE_LOG : 0)], words);
    }
}

/* The outcomes take their shares of (0, 1) in turn, from the likeliest outwards. That needs about sqrt(mean)
 * steps. */
unsigned ferry_cuda_poisson_(double uniform, double mean)
{
    static bool is_noted;
    if (!__atomic_exchange_n(&is_noted, true,
                             __ATOMIC_RELAXED)) /* not as a note, since a run may have no report */
        print_message("cuRAND's Poisson numbers of mean %g have a GPU's distribution, but not its values.",
                      mean);
    int sign;
    unsigned mode = (unsigned)mean;
    double above = exp(mode * log(mean) - mean - lgamma_r(mode + 1.0, &sign)), below = above * mode / mean;
    for (unsigned distance = 0; above > 1e-20; distance++) {
        if ((uniform -= above) <= 0)
            return mode + distance;
        if (distance < mode && (uniform -= below) <= 0)
            return mode - distance - 1;
        above *= mean / (mode + distance + 1);
        below *= (mode - distance - 1.0) / mean;
    }
    return mode; /* rounding has left a remainder */
}
