/* Small simulations for tests/profile/check/loops.c: `cases NAME STEPS [changed]`. With the third argument,
 * each is as it would be after one commit. A line that such a commit adds is marked with the case's name. */
#include <cstdlib>
#include <cstring>
#include <installed.h>
#include <nvtx3/nvToolsExt.h>
#include <thread>

static const char *name;
static bool changed;
static int steps;
static double *field, host[1 << 18];

static bool is(const char *wanted)
{
    return strcmp(name, wanted) == 0;
}

static bool after(const char *wanted)
{
    return changed && is(wanted);
}

__global__ void advance(double *values)
{
    values[0] += 1;
}

static void fetch(size_t bytes)
{
    cudaMemcpy(host, field, bytes, cudaMemcpyDeviceToHost);
}

static void fetch_if_any(size_t bytes)
{
    if (bytes > 0)
        fetch(bytes);
}

static void write_fields()
{
    fetch(4096);
}

static void save_snapshot()
{
    cudaMemcpy(host, field, 4096, cudaMemcpyDeviceToHost);
}

static void solve(int step)
{
    for (int i = 0; i < (after("more-iterations") ? 19 : 6) + step % 4; i++) {
        advance<<<1, 1>>>(field);
        fetch(8);
        if (after("in-solver"))
            fetch(16); // in-solver
    }
}

static void take_step(int step)
{
    advance<<<1, 1>>>(field);
    if (after("async"))
        cudaMemcpyAsync(host, field, 8, cudaMemcpyDeviceToHost), cudaStreamSynchronize(0);
    else if (after("other-thread"))
        std::thread(fetch, 8).join();
    else
        fetch(after("larger") ? 16 : 8); // larger
    if (is("more-iterations") || is("in-solver") || is("beside-solver"))
        solve(step);
    if (after("beside-solver") || after("two-wrappers"))
        fetch_if_any(8); // beside-solver, two-wrappers
    if (after("header"))
        host[0] = installed_field{field}.first();              // header
    while (after("poll") && cudaStreamQuery(0) != cudaSuccess) // poll
        continue;
    void *scratch;
    if (after("leak"))
        cudaMalloc(&scratch, 64); // leak
}

static void set_up()
{
    cudaMemcpy(field, host, after("one-more-parameter") ? 40 : 32, cudaMemcpyHostToDevice);
    if (after("huge-table"))
        cudaMemcpy(field, host, sizeof host, cudaMemcpyHostToDevice); // huge-table
    for (int i = 0; is("out-of-set-up") && !changed && i < steps; i++)
        fetch(64);
    for (int i = 0; i < (after("more-fields") ? 13 : 12); i++) {
        advance<<<1, 1>>>(field);
        cudaMemcpy(field, host, 8, cudaMemcpyHostToDevice);
    }
}

static void run_time_loop()
{
    bool is_marked = getenv("MARKED");
    for (int step = 0; step < steps; step++) {
        if (is_marked)
            nvtxRangePushA(after("renamed") ? "cycle" : "step");
        take_step(step);
        if (is_marked)
            nvtxRangePop();
        if (step < 3 || (after("start-up") && step % 2))
            fetch(32); // start-up
        if (after("out-of-set-up"))
            fetch(64); // out-of-set-up
        if (step % 10 == 9 && !after("no-output") && !after("renamed"))
            write_fields();
        if (step % 20 == 9 && after("renamed"))
            save_snapshot();
    }
}

static void replay_graph()
{
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    double *pinned;
    cudaMallocHost(&pinned, 8);
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    advance<<<1, 1, 0, stream>>>(field);
    advance<<<1, 1, 0, stream>>>(field);
    if (after("graph"))
        cudaMemcpyAsync(pinned, field, 8, cudaMemcpyDeviceToHost, stream); // graph
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&ready, graph, 0);
    for (int i = 0; i < 12; i++)
        cudaGraphLaunch(ready, stream);
    cudaStreamSynchronize(stream);
}

int main(int count, char **words)
{
    name = words[1], steps = atoi(words[2]), changed = count > 3;
    cudaMalloc(&field, sizeof host);
    cudaMemset(field, 0, sizeof host);
    double *scratch = NULL;
    if (after("scratch-array"))
        cudaMalloc(&scratch, 8);
    set_up();
    if (after("gives-up"))
        return 0;
    run_time_loop();
    for (int i = 0; i < 10; i++) {
        advance<<<1, 1>>>(field);
        if (after("second-phase"))
            cudaDeviceSynchronize(); // second-phase
    }
    if (is("graph"))
        replay_graph();
    cudaFree(scratch);
    cudaFree(field);
}
