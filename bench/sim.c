/* The sim device's workloads for bench/scale.py. `sim waits MIB` waits 100,000 times beside that much memory,
 * in small pages and after a fork. `sim arrays COUNT` makes that many arrays, and releases them in random
 * order. */
#include <ferry/ferry.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static int wait_beside(ferry_context *ctx, int64_t mebibytes)
{
    ferry_array *held, *small;
    FERRY_CHECK(ferry_zeros(&held, ctx, FERRY_U8, 1, (int64_t[]){mebibytes << 20}));
    FERRY_CHECK(ferry_zeros(&small, ctx, FERRY_F64, 0, NULL));
    FERRY_CHECK(ferry_sync(ctx));
    int status = EXIT_FAILURE;
    if (fork() != 0)
        return wait(&status) < 0 || status != 0;
    for (int i = 0; i < 100000; i++) {
        FERRY_CHECK(ferry_binary_scalar(small, FERRY_ADD, small, 1));
        FERRY_CHECK(ferry_sync(ctx));
    }
    return EXIT_SUCCESS;
}

static int release_in_random_order(ferry_context *ctx, long count)
{
    ferry_array **arrays = calloc((size_t)count, sizeof(ferry_array *));
    if (!arrays)
        return EXIT_FAILURE;
    for (long i = 0; i < count; i++)
        FERRY_CHECK(ferry_zeros(&arrays[i], ctx, FERRY_F64, 0, NULL));
    while (count > 0) {
        long chosen = random() % count;
        ferry_release(arrays[chosen]);
        arrays[chosen] = arrays[--count];
    }
    free(arrays);
    return EXIT_SUCCESS;
}

int main(int count, char **words)
{
    long size = count == 3 ? strtol(words[2], NULL, 10) : 0;
    if (size <= 0 || prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) != 0)
        return EXIT_FAILURE;
    ferry_context *ctx;
    FERRY_CHECK(ferry_open(&ctx, "sim"));
    return strcmp(words[1], "waits") == 0 ? wait_beside(ctx, size) : release_in_random_order(ctx, size);
}
