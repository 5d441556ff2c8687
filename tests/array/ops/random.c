/* Tests ferry_random against Random123's known-answer vectors, and against separate implementations of
 * Philox4x32-10 and the Box-Muller transform in this file. */
#include "support/layouts.h"

/* Philox4x32-10 as its paper describes it. */
static void plain_philox(uint32_t words[4], uint32_t key0, uint32_t key1)
{
    for (int round = 0; round < 10; round++, key0 += 0x9E3779B9, key1 += 0xBB67AE85) {
        uint64_t first = (uint64_t)words[0] * 0xD2511F53, second = (uint64_t)words[2] * 0xCD9E8D57;
        uint32_t next[4] = {(uint32_t)(second >> 32) ^ words[1] ^ key0, (uint32_t)second,
                            (uint32_t)(first >> 32) ^ words[3] ^ key1, (uint32_t)first};
        memcpy(words, next, sizeof next);
    }
}

TEST("the generator gives Random123's known answers")
{
    ferry_array *words = zeros(FERRY_U32, SHAPE(4));
    OK(ferry_random(words, FERRY_UNIFORM, 0, 0, NULL));
    VALUES(words, 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8);
    uint32_t pi[4] = {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344};
    plain_philox(pi, 0xa4093822, 0x299f31d0);
    CHECK(pi[0] == 0xd16cfe09 && pi[1] == 0x94fdcceb && pi[2] == 0x5001e420 && pi[3] == 0x24126ea1);
}

TEST("every type draws from one stream of bits, whatever the strides, and normals follow Box and Muller")
{
    enum { N = 70001 };
    const uint64_t seed = 0x123456789ABCDEF0, sequence = UINT64_C(5) << 32;
    uint32_t *stream = scratch(8 * (N + 1UL));
    for (uint32_t block = 0; block <= N / 2; block++) {
        stream[4UL * block] = block;
        stream[4UL * block + 2] = 3;
        stream[4UL * block + 3] = 5;
        plain_philox(stream + 4UL * block, (uint32_t)seed, (uint32_t)(seed >> 32));
    }
    double *uniform = scratch(8 * (N + 1UL)), *single = scratch(8UL * N);
    for (size_t i = 0; i <= N; i++)
        uniform[i] = (double)((uint64_t)stream[2 * i + 1] << 21 | stream[2 * i] >> 11) * 0x1p-53;
    for (size_t i = 0; i < N; i++)
        single[i] = (stream[i] >> 8) * 0x1p-24;
    ferry_array *step = VECTOR(FERRY_I64, 3), *out = NULL;
    for (int dtype = DTYPES - 1; dtype >= 0; dtype--) {
        out = scattered((ferry_dtype)dtype, dimensions_of(SHAPE(N)), exact_zeros(N));
        OK(ferry_random(out, FERRY_UNIFORM, seed, sequence, step));
        if (is_float((ferry_dtype)dtype))
            expect_values(__FILE__, __LINE__, out, N, dtype == FERRY_F32 ? single : uniform);
        else
            CHECK(memcmp(bytes_in(out), stream, ferry_array_bytes(out)) == 0);
    }
    ferry_array *doubles = zeros(FERRY_F64, SHAPE(N)), *on_host;
    OK(ferry_zeros(&on_host, context_on("host"), FERRY_F64, SHAPE(N)));
    OK(ferry_random(kept(on_host), FERRY_NORMAL, seed, sequence + 3, NULL));
    OK(ferry_random(doubles, FERRY_NORMAL, seed, sequence + 3, NULL));
    OK(ferry_random(out, FERRY_NORMAL, seed, sequence + 3, NULL));
    const double *normals = values_of(doubles), *rounded = values_of(out);
    expect_values(__FILE__, __LINE__, on_host, N, normals);
    for (int i = 0; i < N; i++) {
        double angle = 2 * M_PI * uniform[i | 1],
               expected = sqrt(-2 * log(1 - uniform[i & ~1])) * (i % 2 ? sin(angle) : cos(angle));
        if (!(fabs(normals[i] - expected) < 1e-14))
            EQUAL(normals[i], expected);
        if (rounded[i] != (float)normals[i])
            EQUAL(rounded[i], (float)normals[i]);
    }
    FAILS(FERRY_ERR_ARGUMENT, "floats", ferry_random(step, FERRY_NORMAL, 0, 0, NULL));
}
