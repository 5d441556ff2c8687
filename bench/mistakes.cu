/* Times the loop of one of mistake_programs.cuh's programs, without a mistake and with each of several in the
 * middle of its step. It prints each mistake's function and the milliseconds that it adds.
 * bench/savings.py compares those with what a report says.
 *
 * Usage: mistakes PROGRAM ROUNDS; with no argument, it lists the programs. */
#include "mistake_programs.cuh"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <sched.h>

constexpr int STEPS = 300, FIELD = 1 << 17, PARAMETERS = 16;
constexpr size_t FIELD_BYTES = FIELD * sizeof(double);

static double *on_device, *pinned, pageable[FIELD];

#define MISTAKE __attribute__((noinline)) static void

MISTAKE none(cudaStream_t)
{
}

MISTAKE download_scalar(cudaStream_t)
{
    cudaMemcpy(pageable, on_device, sizeof(double), cudaMemcpyDeviceToHost);
}

MISTAKE wait_for_device(cudaStream_t)
{
    cudaDeviceSynchronize();
}

MISTAKE upload_field(cudaStream_t)
{
    cudaMemcpy(on_device, pageable, FIELD_BYTES, cudaMemcpyHostToDevice);
}

MISTAKE upload_parameters(cudaStream_t)
{
    for (int i = 0; i < PARAMETERS; i++)
        cudaMemcpy(on_device + i, pageable + i, sizeof(double), cudaMemcpyHostToDevice);
}

MISTAKE download_field(cudaStream_t)
{
    cudaMemcpy(pageable, on_device, FIELD_BYTES, cudaMemcpyDeviceToHost);
}

MISTAKE download_and_wait(cudaStream_t stream)
{
    cudaMemcpyAsync(pinned, on_device, FIELD_BYTES, cudaMemcpyDeviceToHost, stream);
    cudaStreamSynchronize(stream);
}

MISTAKE queue_download(cudaStream_t stream)
{
    cudaMemcpyAsync(pinned, on_device, FIELD_BYTES, cudaMemcpyDeviceToHost, stream);
}

MISTAKE allocate_and_free(cudaStream_t)
{
    void *scratch;
    cudaMalloc(&scratch, 4 * FIELD_BYTES);
    cudaFree(scratch);
}

#define NAMED(function)     \
    {                       \
#function, function \
    }
static const struct {
    const char *name;
    void (*make)(cudaStream_t);
} mistakes[] = {NAMED(none),
                NAMED(download_scalar),
                NAMED(wait_for_device),
                NAMED(upload_field),
                NAMED(upload_parameters),
                NAMED(download_field),
                NAMED(download_and_wait),
                NAMED(queue_download),
                NAMED(allocate_and_free)};

/* The first call of each kind loads or allocates something. */
static void warm_up(program &timed)
{
    cudaMemcpy(on_device, pageable, FIELD_BYTES, cudaMemcpyHostToDevice);
    cudaMemcpy(pageable, on_device, FIELD_BYTES, cudaMemcpyDeviceToHost);
    cudaMemcpy(pinned, on_device, FIELD_BYTES, cudaMemcpyDeviceToHost);
    for (int step = 0; step < STEPS; step++) {
        timed.first_half();
        timed.second_half();
    }
    cudaDeviceSynchronize();
}

/* A copy of pageable memory is faster on some cores than on others. */
static void stay_on_one_core()
{
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    for (int core = 0; CPU_COUNT(&cores) > 1; core++)
        CPU_CLR(core, &cores);
    sched_setaffinity(0, sizeof cores, &cores);
}

static double loop_ms(program &timed, void (*mistake)(cudaStream_t))
{
    auto start = std::chrono::steady_clock::now();
    for (int step = 0; step < STEPS; step++) {
        timed.first_half();
        mistake(timed.stream);
        timed.second_half();
    }
    if (cudaDeviceSynchronize())
        exit(EXIT_FAILURE);
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

static double median_of(std::vector<double> values)
{
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
}

int main(int count, char **arguments)
{
    if (count != 3 || !programs.count(arguments[1]) || atoi(arguments[2]) < 1) {
        for (const auto &each : programs)
            puts(each.first.c_str());
        return count == 1 ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    if (cudaMalloc(&on_device, FIELD_BYTES) || cudaMallocHost(&pinned, FIELD_BYTES))
        return EXIT_FAILURE;
    std::unique_ptr<program> timed = programs.at(arguments[1])();
    stay_on_one_core();
    warm_up(*timed);
    std::vector<double> times[std::size(mistakes)];
    for (int round = 0; round < atoi(arguments[2]); round++)
        for (size_t i = 0; i < std::size(mistakes); i++)
            times[i].push_back(loop_ms(*timed, mistakes[i].make));
    printf("none %.3f\n", median_of(times[0]));
    for (size_t i = 1; i < std::size(mistakes); i++)
        printf("%s %.3f\n", mistakes[i].name, median_of(times[i]) - median_of(times[0]));
}
