/* Uses a GPU that denies having memory pools. Ferry finds the driver's functions with dlsym, so this program,
 * linked with -rdynamic, defines a dlsym that hands out a stand-in for cuDeviceGetAttribute. */
#include <dlfcn.h>
#include <ferry/ferry.h>
#include <stdlib.h>
#include <string.h>

enum { MEMORY_POOLS_SUPPORTED = 115, POINTER_MEMPOOL_HANDLE = 17 }; /* from <cuda.h> */
enum { LENGTH = 1 << 22, ADDITIONS = 200, ROUNDS = 5 };

static int (*driver_attribute)(int *value, int attribute, int device);

static int attribute_without_pools(int *value, int attribute, int device)
{
    int error = driver_attribute(value, attribute, device);
    if (attribute == MEMORY_POOLS_SUPPORTED)
        *value = 0;
    return error;
}

void *dlsym(void *library, const char *name)
{
    void *(*real)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    void *found = real(library, name);
    if (!found || strcmp(name, "cuDeviceGetAttribute") != 0)
        return found;
    driver_attribute = found;
    return attribute_without_pools;
}

static bool is_from_pool(const ferry_array *array)
{
    int (*attribute)(void *, int, void *) = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuPointerGetAttribute");
    void *pool = NULL;
    return attribute(&pool, POINTER_MEMPOOL_HANDLE, ferry_array_data(array)) == 0 && pool;
}

/* Each round releases an array while another stream still has work queued that reads it. */
int main(void)
{
    ferry_context *ctx, *reader;
    ferry_array *ones, *sums, *total;
    FERRY_CHECK(ferry_open(&ctx, "cuda"));
    FERRY_CHECK(ferry_open_stream(&reader, ctx));
    FERRY_CHECK(ferry_zeros(&sums, reader, FERRY_F64, 1, (int64_t[]){LENGTH}));
    FERRY_CHECK(ferry_zeros(&total, reader, FERRY_F64, 0, NULL));
    for (int round = 0; round < ROUNDS; round++) {
        FERRY_CHECK(ferry_zeros(&ones, ctx, FERRY_F64, 1, (int64_t[]){LENGTH}));
        FERRY_CHECK(ferry_binary_scalar(ones, FERRY_ADD, ones, 1));
        for (int i = 0; i < ADDITIONS; i++)
            FERRY_CHECK(ferry_axpy(sums, 1, ones));
        ferry_release(ones);
    }
    double value;
    FERRY_CHECK(ferry_sum(total, sums));
    FERRY_CHECK(ferry_item(&value, total));
    printf("%s, mean %g\n", is_from_pool(sums) ? "a pool" : "no pool", value / LENGTH);
    ferry_release(sums);
    ferry_release(total);
    ferry_close(reader);
    ferry_close(ctx);
}
