/* What the CUDA test programs share. Each is built by nvcc and by ferry-nvcc, checks itself against the
 * host's arithmetic, and must print the same and make the same transfers either way. */
#pragma once

#include <nvtx3/nvToolsExt.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(...)           \
    ((__VA_ARGS__) ? (void)0 \
                   : (void)(printf("FAILED at line %d: %s\n", __LINE__, #__VA_ARGS__), has_failed = true))
#define OK(...) CHECK((__VA_ARGS__) == cudaSuccess)

static bool has_failed;

/** A statement as an NVTX range, so that the ledger has its transfers under that name. */
#define CASE(name, ...)       \
    do {                      \
        nvtxRangePushA(name); \
        __VA_ARGS__;          \
        nvtxRangePop();       \
    } while (0)

/** Device memory that starts as zeros. */
template <class T> struct device_array {
    T *data;
    size_t count;
    explicit device_array(size_t length) : count(length)
    {
        OK(cudaMalloc(&data, count * sizeof(T)));
        OK(cudaMemset(data, 0, count * sizeof(T)));
    }
    explicit device_array(const std::vector<T> &values) : device_array(values.size())
    {
        OK(cudaMemcpy(data, values.data(), count * sizeof(T), cudaMemcpyHostToDevice));
    }
    device_array(const device_array &) = delete;
    ~device_array()
    {
        OK(cudaFree(data));
    }
    std::vector<T> read() const
    {
        std::vector<T> values(count);
        OK(cudaMemcpy(values.data(), data, count * sizeof(T), cudaMemcpyDeviceToHost));
        return values;
    }
};

template <class T, class Value> std::vector<T> tabulated(int count, Value value)
{
    std::vector<T> values;
    for (int i = 0; i < count; i++)
        values.push_back(value(i));
    return values;
}

static inline int finish()
{
    OK(cudaGetLastError());
    puts(has_failed ? "FAILED" : "passed");
    return has_failed;
}
