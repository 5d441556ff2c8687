/* Makes the calls that its standard input lists, each as "slot name stream other written cells read cells".
 * Each slot is a line of this file, so that findings tell the calls apart. */
#include <cstdio>
#include <cstring>
#include <string>

enum { STREAMS = 5, EVENTS = 3, CELLS = 6, CELL = 12 };

__global__ void update(char *to, int written, const char *from, int read)
{
    char sum = 1;
    for (int i = 0; i < read; i++)
        sum += from[i];
    for (int i = 0; i < written; i++)
        to[i] = sum;
}

cudaStream_t streams[STREAMS];
cudaEvent_t events[EVENTS], forked, joined;
char *memory[3], pageable[CELLS * CELL]; /* device, pinned and managed */
volatile char sink;

char *cell(int number)
{
    return memory[number / CELLS] + number % CELLS * CELL;
}

struct call {
    std::string name;
    int stream, other;
    char *to, *from;
    int written, read;
};

// clang-format off
#define MAKE(c) { \
    cudaStream_t s = streams[c.stream]; \
    if (c.name == "kernel") update<<<1, 1, 0, s>>>(c.to, c.written, c.from, c.read); \
    if (c.name == "set") cudaMemsetAsync(c.to, 1, c.written, s); \
    if (c.name == "copy") cudaMemcpyAsync(c.to, c.from, c.read, cudaMemcpyDefault, s); \
    if (c.name == "fetch") cudaMemcpy(pageable, c.from, c.read, cudaMemcpyDefault); \
    if (c.name == "record") cudaEventRecord(events[c.other], s); \
    if (c.name == "follow") cudaStreamWaitEvent(s, events[c.other]); \
    if (c.name == "wait_stream") cudaStreamSynchronize(s); \
    if (c.name == "wait_event") cudaEventSynchronize(events[c.other]); \
    if (c.name == "wait_device") cudaDeviceSynchronize(); \
    for (int i = 0; c.name == "host" && i < c.read; i++) sink = ((volatile char *)c.from)[i]; \
    for (int i = 0; c.name == "host" && i < c.written; i++) ((volatile char *)c.to)[i] = 1; \
    } break;

void make(int slot, const call &c)
{
    switch (slot) {
#line 1000
    case 0: MAKE(c)
    case 1: MAKE(c)
    case 2: MAKE(c)
    case 3: MAKE(c)
    case 4: MAKE(c)
    case 5: MAKE(c)
    case 6: MAKE(c)
    case 7: MAKE(c)
    case 8: MAKE(c)
    case 9: MAKE(c)
    case 10: MAKE(c)
    case 11: MAKE(c)
    case 12: MAKE(c)
    case 13: MAKE(c)
    case 14: MAKE(c)
    case 15: MAKE(c)
    case 16: MAKE(c)
    case 17: MAKE(c)
    case 18: MAKE(c)
    case 19: MAKE(c)
    }
}
// clang-format on

/* The last two streams also serve the captures, which "begin" and "launch" enclose. */
void capture(const call &c)
{
    cudaStream_t first = streams[STREAMS - 2], second = streams[STREAMS - 1];
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    if (c.name == "begin") {
        cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
        cudaEventRecord(forked, first), cudaStreamWaitEvent(second, forked);
    } else if (c.name == "edge") {
        cudaEventRecord(forked, streams[c.other]), cudaStreamWaitEvent(streams[c.stream], forked);
    } else if (c.name == "launch") {
        cudaEventRecord(joined, second), cudaStreamWaitEvent(first, joined);
        cudaStreamEndCapture(first, &graph), cudaGraphInstantiate(&exec, graph, 0);
        cudaGraphLaunch(exec, streams[c.stream]);
    }
}

int main()
{
    for (int i = 1; i < STREAMS; i++)
        cudaStreamCreateWithFlags(&streams[i], i < 3 ? cudaStreamDefault : cudaStreamNonBlocking);
    for (int i = 0; i < EVENTS; i++)
        cudaEventCreateWithFlags(&events[i], i ? cudaEventDisableTiming : cudaEventDefault);
    cudaEventCreate(&forked), cudaEventCreate(&joined);
    int kinds, slot, to, from;
    if (scanf("%d", &kinds) != 1)
        return 2;
    cudaMalloc(&memory[0], CELLS * CELL);
    if (kinds > 1)
        cudaMallocHost(&memory[1], CELLS * CELL);
    if (kinds > 2)
        cudaMallocManaged(&memory[2], CELLS * CELL);
    for (int i = 0; i < kinds; i++)
        cudaMemset(memory[i], 0, CELLS * CELL);
    cudaMemcpy(pageable, memory[0], 1, cudaMemcpyDefault);
    char name[16];
    for (call c; scanf("%d %15s %d %d %d %d %d %d", &slot, name, &c.stream, &c.other, &to, &c.written, &from,
                       &c.read) == 8;) {
        c.name = name, c.to = cell(to), c.from = cell(from), c.written *= CELL, c.read *= CELL;
        capture(c);
        make(slot, c);
    }
    return cudaFree(memory[0]) || cudaGetLastError();
}
