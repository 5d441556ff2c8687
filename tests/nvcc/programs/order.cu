/* Programs with and without a missing order. The first argument names the case, and a second one mends it. Each
 * case marks its two lines. */
#include <ferry/ferry.h>

#include <cstdio>
#include <string>
#include <thread>

enum { N = 32, BYTES = N * sizeof(int) };

__global__ void fill(int *to, int stride = 1) { to[threadIdx.x * stride] = 1; }
__global__ void add(int *to, const int *from) { to[threadIdx.x] += from[threadIdx.x]; }
__global__ void count(int *counter) { atomicAdd(counter, 1); }
__global__ void swap(int *word, int *to)
{
    while (atomicCAS(word, 0, 0) != 0) {}
    *to = 1;
}
__global__ void publish(int *data, volatile int *flag) { *data = 7, __threadfence_system(), *flag = 1; }
__global__ void receive(int *to, const int *data, volatile int *flag)
{
    while (!*flag) {}
    __threadfence(), *to = *data;
}

cudaStream_t s, t;
int *a, *b, *pinned, *managed, pageable[N];
volatile int sink;
bool is_mended;

void mend_by_event(cudaStream_t first, cudaStream_t second)
{
    cudaEvent_t done;
    cudaEventCreate(&done);
    if (is_mended)
        cudaEventRecord(done, first), cudaStreamWaitEvent(second, done);
    cudaEventDestroy(done);
}

void mend_by_wait(cudaStream_t stream)
{
    if (is_mended)
        cudaStreamSynchronize(stream);
}

void between_streams(const std::string &name)
{
    if (name == "streams") {
        fill<<<1, N, 0, s>>>(a); // streams: first
        mend_by_event(s, t);
        add<<<1, N, 0, t>>>(b, a); // streams: second
    } else if (name == "interleaved") {
        fill<<<1, N / 2, 0, s>>>(a, 2); // interleaved: first
        cudaMemset2DAsync(a + is_mended, 8, 0, 4, N / 2, t); // interleaved: second
    } else if (name == "atomics") {
        swap<<<1, 1, 0, s>>>(a, b); // atomics: first
        mend_by_event(s, t);
        swap<<<1, 1, 0, t>>>(a + 1, b); // atomics: second
    } else if (name == "legacy") {
        cudaStreamCreate(&s), cudaStreamCreate(&t);
        fill<<<1, N, 0, s>>>(a); // legacy: first
        mend_by_wait(0);
        fill<<<1, N, 0, t>>>(a); // legacy: second
    } else if (name == "threads") {
        std::thread([] { fill<<<1, N, 0, cudaStreamPerThread>>>(a), mend_by_wait(cudaStreamPerThread); }).join(); // threads: first
        add<<<1, N, 0, cudaStreamPerThread>>>(b, a); // threads: second
    } else if (name == "child") {
        cudaGraph_t parent, child;
        cudaGraphNode_t inner, outer;
        cudaGraphExec_t exec;
        cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
        fill<<<1, N, 0, s>>>(a); // child: first
        cudaStreamEndCapture(s, &child), cudaGraphCreate(&parent, 0);
        cudaGraphAddChildGraphNode(&inner, parent, 0, 0, child);
        cudaGraphAddMemcpyNode1D(&outer, parent, &inner, is_mended, b, a, BYTES, cudaMemcpyDefault); // child: second
        cudaGraphInstantiate(&exec, parent, 0), cudaGraphLaunch(exec, s), cudaGraphLaunch(exec, s);
    } else if (name == "many") {
        for (int i = 0; i < 600; i++) {
            cudaStreamCreateWithFlags(&s, cudaStreamNonBlocking);
            cudaMemsetAsync(a, 0, BYTES, s); // many: first, many: second
            if (i != 590 || is_mended)
                cudaStreamSynchronize(s);
            cudaStreamDestroy(s);
        }
    } else if (name == "arrays") {
        ferry_context *ctx;
        ferry_array *array;
        int64_t size = N;
        ferry_open(&ctx, NULL), ferry_zeros(&array, ctx, FERRY_I32, 1, &size), ferry_sync(ctx);
        ferry_fill(array, 2); // arrays: first
        add<<<1, N, 0, is_mended ? (cudaStream_t)ferry_stream(ctx) : t>>>(b, (int *)ferry_array_data(array)); // arrays: second
    } else if (name == "raw") {
        ferry_context *ctx, *one, *other;
        ferry_open(&ctx, NULL), ferry_adopt_stream(&one, ctx, s), ferry_adopt_stream(&other, ctx, t);
        ferry_memset(b, 0, 4, one), ferry_memset(b + 1, 0, 4, other); /* their first uses wait for the owner */
        ferry_memcpy_async(b + 2, a, 4, one); // raw: first
        mend_by_event(s, t);
        ferry_memset(b + 2, 0, 4, other); // raw: second
    }
}

void with_the_host(const std::string &name)
{
    if (name == "pinned") {
        fill<<<1, N / 2, 0, s>>>(pinned); // pinned: first
        sink = pinned[N - 1], mend_by_wait(s);
        sink = pinned[3]; // pinned: second
    } else if (name == "managed") {
        add<<<1, N / 2, 0, s>>>(a, managed); // managed: first
        sink = managed[0], managed[N - 1] = 1, mend_by_wait(s);
        managed[0] = 1; // managed: second
    } else if (name == "counter") {
        count<<<1, N, 0, s>>>(managed); // counter: first
        mend_by_wait(s);
        sink = *managed; // counter: second
    } else if (name == "file") {
        fill<<<1, N, 0, s>>>(managed); // file: first
        mend_by_wait(s);
        sink = fwrite(managed, 1, BYTES, fopen("/dev/null", "w")); // file: second
    } else if (name == "function") {
        cudaMemcpyAsync(pinned, a, BYTES, cudaMemcpyDefault, s); // function: first
        mend_by_event(s, t);
        cudaLaunchHostFunc(t, [](void *) { sink = *pinned; }, 0); // function: second
    } else if (name == "time") {
        cudaEvent_t done;
        float ms;
        cudaMemcpyAsync(pinned, a, BYTES, cudaMemcpyDefault, s); // time: first
        cudaEventCreate(&done), cudaEventRecord(done, s), mend_by_wait(s), cudaEventElapsedTime(&ms, done, done);
        sink = *pinned; // time: second
    } else if (name == "flags") {
        publish<<<1, 1, 0, s>>>(pinned, pinned + 1);
        while (!((volatile int *)pinned)[1]) {}
        sink = pinned[0];
        publish<<<1, 1, 0, s>>>(a, a + 1), receive<<<1, 1, 0, t>>>(b, a, a + 1);
    }
}

void lifetimes(const std::string &name)
{
    int *pooled;
    cudaMallocAsync(&pooled, BYTES, s); // allocation: first
    if (name == "allocation") {
        mend_by_event(s, t);
        fill<<<1, N, 0, t>>>(pooled); // allocation: second
    } else if (name == "free") {
        fill<<<1, N, 0, s>>>(pooled); // free: first
        mend_by_event(s, t);
        cudaFreeAsync(pooled, t); // free: second
    } else if (name == "pool") {
        fill<<<1, N, 0, s>>>(pooled); // pool: first
        mend_by_wait(s);
        cudaFree(pooled); // pool: second
    } else if (name == "reuse") {
        fill<<<1, N, 0, s>>>(pooled), cudaFreeAsync(pooled, s);
        cudaMallocAsync(&pooled, BYTES, t), fill<<<1, N, 0, t>>>(pooled);
    }
}

void pageable_copies(const std::string &name)
{
    if (name == "staged") {
        cudaMemcpy(a, pageable, BYTES, cudaMemcpyDefault); // staged: first
        mend_by_wait(0);
        add<<<1, N, 0, t>>>(b, a); // staged: second
    } else if (name == "upload") {
        static int large[1 << 18];
        cudaMalloc(&a, sizeof large);
        cudaMemcpy(a, large, sizeof large, cudaMemcpyDefault); // upload: first
        mend_by_wait(0);
        add<<<1, N, 0, t>>>(b, a); // upload: second
    } else if (name == "blocking") {
        fill<<<1, N, 0, s>>>(a); // blocking: first
        cudaMemcpyAsync(pageable, b, BYTES, cudaMemcpyDefault, s), mend_by_wait(s);
        fill<<<1, N, 0, t>>>(a); // blocking: second
    } else if (name == "source") {
        cudaLaunchHostFunc(s, [](void *) { pageable[0] = 1; }, 0); // source: first
        mend_by_wait(s);
        cudaMemcpyAsync(a, pageable, BYTES, cudaMemcpyDefault, s); // source: second
    }
}

int main(int count, char **words)
{
    std::string name = words[1];
    is_mended = count > 2;
    cudaStreamCreateWithFlags(&s, cudaStreamNonBlocking), cudaStreamCreateWithFlags(&t, cudaStreamNonBlocking);
    cudaMalloc(&a, BYTES), cudaMalloc(&b, BYTES), cudaMemset(a, 0, BYTES), cudaMemset(b, 0, BYTES);
    if (name == "managed" || name == "counter" || name == "file")
        cudaMallocManaged(&managed, BYTES), cudaMemset(managed, 0, BYTES), *managed = 0;
    if (name == "pinned" || name == "function" || name == "time" || name == "flags")
        cudaMallocHost(&pinned, BYTES), pinned[1] = 0;
    cudaDeviceSynchronize();
    between_streams(name), with_the_host(name), pageable_copies(name), lifetimes(name);
    return cudaDeviceSynchronize();
}
