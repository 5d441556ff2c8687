/* Kernels with bad accesses, and similar ones without. Each line that must be reported ends in a comment with
 * the kind of its error. With no argument, all the cases run that a GPU may let pass. With a number, only
 * that one runs, which ends its kernel: the comment then has the number too. */
#include <cub/cub.cuh>

// clang-format off
template <class T> T *unset(size_t count) { T *x; cudaMalloc(&x, count * sizeof(T)); return x; }
template <class T> T *filled(size_t count, int byte = 1) { T *x = unset<T>(count); cudaMemset(x, byte, count * sizeof(T)); return x; }

__device__ int table[8], after_table[8];
__constant__ float weights[4];
__managed__ int counter;

__global__ void one_too_many(float *x) { x[threadIdx.x] = 1; } // out_of_bounds
__global__ void row_above(const volatile float *grid, int width) { (void)(grid[(int)threadIdx.x - width] + 1); } // out_of_bounds
__global__ void past_pinned(int *x) { x[5] = 1; } // out_of_bounds
__global__ void past_managed(int *x) { x[5] = 1; } // out_of_bounds
__global__ void past_variable(int i) { table[i] = after_table[0]; } // out_of_bounds
__global__ void past_constant(float *x, int i) { *x = weights[i]; } // out_of_bounds
__global__ void past_by_memset(char *x, size_t bytes) { memset(x, 0, bytes); } // out_of_bounds
__global__ void past_by_atomic(int *x) { atomicAdd(x + 4, 1); } // out_of_bounds
__global__ void past_shared(int *out)
{
    __shared__ int tile[32];
    tile[threadIdx.x] = 1; // out_of_bounds
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x / 2];
}
__global__ void past_dynamic_shared()
{
    extern __shared__ int room[];
    room[threadIdx.x] = 1; // out_of_bounds
}

/* A struct goes straight from memory into a call, and from a call into memory. */
struct pair { float a, b; };
__attribute__((noinline)) __device__ pair swapped(pair p) { return {p.b, p.a}; }
__global__ void past_in_call(pair *to, const pair *from, int i) { *to = swapped(from[i]); } // out_of_bounds
__global__ void past_from_call(pair *to, const pair *from, int i) { to[i] = swapped(*from); } // out_of_bounds

__global__ void freed(int *x) { x[1] = 2; } // use_after_free
__global__ void freed_on_stream(int *x) { x[1] = 2; } // use_after_free
__global__ void freed_later(int *x) { x[1] = 2; }
__global__ void fetch_freed(float *out, cudaTextureObject_t texture) { *out = tex1Dfetch<float>(texture, 0); } // use_after_free

__global__ void add_to_new(double *sum) { *sum += 1; } // unwritten
__global__ void count_into_new(int *count) { atomicAdd(count, 1); } // unwritten
__global__ void copy_new(float *to, const float *from) { to[threadIdx.x] = from[threadIdx.x]; } // unwritten
__global__ void scale_half_set(float *to, const float *from) { to[threadIdx.x] = 2 * from[threadIdx.x]; } // unwritten
__global__ void sum_new_shared(int *out)
{
    __shared__ int sums[32];
    sums[threadIdx.x] += 3; // unwritten
    out[threadIdx.x] = sums[threadIdx.x];
}

/* None of these is an error. */
struct padded { char tag; double value; int count; };
__global__ void set_members(padded *x) { x[threadIdx.x].tag = 1, x[threadIdx.x].value = 2, x[threadIdx.x].count = 3; }
template <class T> __global__ void copy_all(T *to, const T *from) { to[threadIdx.x] = from[threadIdx.x]; }
__global__ void use_all(float *x) { x[threadIdx.x] += 1; }
__global__ void exchange_new(int *x) { atomicExch(x, 1); }
__global__ void angles(float *x) { sincosf(threadIdx.x, &x[2 * threadIdx.x], &x[2 * threadIdx.x + 1]); }
__global__ void vectors_if_aligned(float *x)
{
    float2 *pairs = (float2 *)x, *next = &((float2 *)x)[1];
    if ((size_t)x % 8 == 0) *pairs = *next;
    else x[0] = ((const float2 *)(x + 1))[0].y;
}
struct shape { __device__ virtual int sides() const { return 3; } };
__global__ void own_memory(int *out, int i)
{
    static const int primes[] = {2, 3, 5, 7};
    static int calls;
    int local[4] = {i, 1, 2, 3};
    shape *made = new shape;
    out[threadIdx.x] = primes[i] + "abcd"[i] + local[i] + made->sides() + atomicAdd(&calls, 1) + atomicAdd(&counter, 1);
    delete made;
}

static void run_cases_that_go_on()
{
    int *pinned, *managed, *gone = filled<int>(4);
    float *first = filled<float>(1 << 16), *second = filled<float>(1 << 16);
    cudaMallocHost(&pinned, 20), cudaMallocManaged(&managed, 20);
    one_too_many<<<1, 101>>>(unset<float>(100));
    row_above<<<1, 32>>>(first, 256), row_above<<<1, 32>>>(second, 256);
    past_pinned<<<1, 1>>>(pinned), past_managed<<<1, 1>>>(managed);
    past_variable<<<1, 1>>>(8), past_constant<<<1, 1>>>(first, 4);
    past_by_memset<<<1, 1>>>(unset<char>(30), 31), past_by_atomic<<<1, 1>>>(filled<int>(4));
    past_shared<<<1, 33>>>(unset<int>(33)), past_dynamic_shared<<<1, 32, 32>>>();
    past_in_call<<<1, 1>>>(unset<pair>(1), filled<pair>(2), 2), past_from_call<<<1, 1>>>(unset<pair>(2), filled<pair>(1), 2);
    size_t room = 256;
    cub::DeviceScan::InclusiveSum(first, room, filled<int>(11), unset<int>(10), 11); // out_of_bounds

    cudaFree(gone), freed<<<1, 1>>>(gone);
    cudaMallocAsync(&gone, 16, 0), freed_later<<<1, 1>>>(gone), cudaFreeAsync(gone, 0), freed_on_stream<<<1, 1>>>(gone);
    cudaTextureObject_t texture;
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    cudaTextureDesc sampling = {};
    resource.res.linear = {filled<float>(4), cudaCreateChannelDesc<float>(), 16};
    cudaCreateTextureObject(&texture, &resource, &sampling, nullptr), cudaFree(resource.res.linear.devPtr);
    fetch_freed<<<1, 1>>>(first, texture);

    float *half = unset<float>(1024), host[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    cudaMemset(half, 1, 1024);
    add_to_new<<<1, 1>>>(unset<double>(1)), count_into_new<<<1, 1>>>(unset<int>(1));
    copy_new<<<1, 32>>>(first, unset<float>(32)), scale_half_set<<<1, 1024>>>(first, half);
    sum_new_shared<<<1, 32>>>(unset<int>(32));

    padded *structs = unset<padded>(8);
    set_members<<<1, 8>>>(structs), copy_all<<<1, 8>>>(unset<padded>(8), structs);
    float *rows = unset<float>(16), *arena = unset<float>(1 << 20), *sines = unset<float>(16);
    cudaMemcpy2D(rows, 32, host, 16, 16, 2, cudaMemcpyHostToDevice), copy_all<<<1, 16>>>(first, rows);
    cudaMemcpy(arena + 1000, host, sizeof host, cudaMemcpyHostToDevice), use_all<<<1, 8>>>(arena + 1000);
    angles<<<1, 8>>>(sines), use_all<<<1, 16>>>(sines);
    exchange_new<<<1, 1>>>(unset<int>(1)), own_memory<<<1, 2>>>(unset<int>(2), 0);
    vectors_if_aligned<<<1, 1>>>(first + 1);
    cub::DeviceMergeSort::SortKeys(first, room, filled<int>(100), 100, [] __device__(int a, int b) { return a > b; });
}

__global__ void take_stack(double *out, const double *x) { *out = x[1]; } // 1 host_pointer
__global__ void take_heap(double *x) { x[1] = 1; } // 2 host_pointer
__global__ void take_static(double *x) { x[1] = 1; } // 3 host_pointer
__global__ void take_constant(double *out, const double *x) { *out = x[1]; } // 4 host_pointer
__global__ void take_null(double *x) { x[1] = 1; } // 5 host_pointer
__global__ void load_vector(float *out, const float *x) { float2 both = *(const float2 *)x; *out = both.x + both.y; } // 6 misaligned
__global__ void store_number(char *x) { *(int *)x = 1; } // 7 misaligned
__global__ void far_past(float *x, size_t i) { x[i] = 1; } // 8 out_of_bounds
__global__ void freed_managed(int *x) { *x = 1; } // 9 use_after_free
__global__ void store_vectors(float *x) { reinterpret_cast<float4 *>(x)[threadIdx.x] = make_float4(1, 2, 3, 4); } // 10 misaligned
__global__ void take_vectors(double2 *to, const double2 *from) { to[threadIdx.x] = from[threadIdx.x]; } // 11 misaligned

int main(int count, char **words)
{
    static double in_bss[2];
    static const double in_rodata[2] = {1, 2};
    double on_stack[2] = {1, 2};
    int *managed;
    switch (count > 1 ? atoi(words[1]) : 0) {
    case 0: run_cases_that_go_on(); break;
    case 1: take_stack<<<1, 1>>>(unset<double>(1), on_stack); break;
    case 2: take_heap<<<1, 1>>>((double *)calloc(2, 8)); break;
    case 3: take_static<<<1, 1>>>(in_bss); break;
    case 4: take_constant<<<1, 1>>>(unset<double>(1), in_rodata); break;
    case 5: take_null<<<1, 1>>>(nullptr); break;
    case 6: load_vector<<<1, 1>>>(unset<float>(1), filled<float>(4) + 1); break;
    case 7: store_number<<<1, 1>>>(unset<char>(8) + 2); break;
    case 8: far_past<<<1, 1>>>(unset<float>(1), 1 << 26); break;
    case 9: cudaMallocManaged(&managed, 4), cudaFree(managed), freed_managed<<<1, 1>>>(managed); break;
    case 10: store_vectors<<<1, 2>>>(unset<float>(16) + 2); break;
    case 11: take_vectors<<<1, 2>>>(unset<double2>(2), (double2 *)(filled<double>(8) + 1)); break;
    }
    printf("%d\n", cudaDeviceSynchronize());
}
