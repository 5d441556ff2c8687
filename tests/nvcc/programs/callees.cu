/* One lane stores inside a call that the others skip or leave early, and then all load. No barrier is
 * between. */
#include "check.cuh"

__shared__ volatile int slot;

__device__ int store(int value)
{
    slot = value;
    return 1;
}

__device__ void store_unless(bool leaves, int value)
{
    if (leaves)
        return;
    store(value);
}

__device__ void store_or_jump(bool jumps, int value)
{
    if (jumps)
        goto done;
    store(value);
done:;
}

__device__ constexpr int store_in_one_statement(bool stores, int value)
{
    return stores ? store(value) : 0;
}

struct stores_when_made {
    int result;
    __device__ stores_when_made(bool stores, int value) : result(stores && store(value))
    {
    }
};

/* Only the calls tell that these use shared memory, and they have other numbers of arguments. */
struct putter {
    static __device__ void put(int *place, int value, int more = 0)
    {
        *place = value + more;
    }
    template <class... Value> static __device__ void put_sum(int *place, Value... values)
    {
        *place = (values + ...);
    }
};

/* A kernel for each, since a branch around a call would itself note the call's accesses. */
#define HAND_OVER(name, ...)                              \
    __global__ void name(int *out)                        \
    {                                                     \
        __shared__ int plain[1];                          \
        const bool is_last = threadIdx.x == 31;           \
        slot = plain[0] = 0;                              \
        __syncwarp();                                     \
        __VA_ARGS__;                                      \
        out[threadIdx.x] = slot + *(volatile int *)plain; \
    }

HAND_OVER(early_return, store_unless(!is_last, 7))
HAND_OVER(jump, store_or_jump(!is_last, 7))
HAND_OVER(short_circuit, is_last &&store(7))
HAND_OVER(one_statement, store_in_one_statement(is_last, 7))
HAND_OVER(initialiser, stores_when_made made(is_last, 7))
HAND_OVER(condition, if (store_in_one_statement(is_last, 7) > 1) return )
HAND_OVER(default_argument, if (is_last) putter::put(plain, 7))
HAND_OVER(pack, if (is_last) putter::put_sum(plain, 1, 2, 4))

static void show(const char *name, void (*kernel)(int *))
{
    device_array<int> out(32);
    kernel<<<1, 32>>>(out.data);
    printf("%s: ", name);
    for (int each : out.read())
        printf("%d", each);
    puts("");
}

#define SHOW(kernel) show(#kernel, kernel)

int main()
{
    SHOW(early_return);
    SHOW(jump);
    SHOW(short_circuit);
    SHOW(one_statement);
    SHOW(initialiser);
    SHOW(condition);
    SHOW(default_argument);
    SHOW(pack);
    return finish();
}
