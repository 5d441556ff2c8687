/* printf, assert and __trap in device code. */
#include "runtime/output.h"

#include "runtime/block.h"

#include <printf.h>

/* The keys by which lines are sorted, in the order of a GPU that runs one warp at a time, in lockstep. */
enum { KEY_BLOCK, KEY_PHASE, KEY_WARP, KEY_TURN, KEY_LANE, KEY_COUNT };

/* Past this, lines are printed before their kernel ends. */
enum { MAX_KEPT_LINES = 1 << 20 };

typedef struct {
    uint64_t keys[KEY_COUNT];
    char *string;
} printed_line;

static mutex output_lock = MUTEX_INITIALIZER;
static LIST(printed_line) lines;

static int compare_keys(const printed_line *a, const printed_line *b, const int order[KEY_COUNT])
{
    for (int i = 0; i < KEY_COUNT; i++)
        if (a->keys[order[i]] != b->keys[order[i]])
            return a->keys[order[i]] < b->keys[order[i]] ? -1 : 1;
    return 0;
}

static int by_thread(const void *a, const void *b)
{
    return compare_keys(a, b, (const int[]){KEY_BLOCK, KEY_PHASE, KEY_WARP, KEY_LANE, KEY_TURN});
}

static int by_turn(const void *a, const void *b)
{
    return compare_keys(a, b, (const int[]){KEY_BLOCK, KEY_PHASE, KEY_WARP, KEY_TURN, KEY_LANE});
}

static void print_kept(void)
{
    if (lines.count == 0)
        return;
    simulator_note_output();
    qsort(lines.items, lines.count, sizeof *lines.items, by_thread);
    lines.items[0].keys[KEY_TURN] = 0;
    for (printed_line *each = lines.items + 1; each < LIST_END(&lines); each++) {
        each->keys[KEY_TURN] = each[-1].keys[KEY_TURN];
        each->keys[KEY_TURN] = by_thread(each, each - 1) == 0 ? each->keys[KEY_TURN] + 1 : 0;
    }
    qsort(lines.items, lines.count, sizeof *lines.items, by_turn);
    for (size_t i = 0; i < lines.count; i++) {
        (void)fputs(lines.items[i].string, stdout);
        free(lines.items[i].string);
    }
    lines.count = 0;
}

void output_flush(void)
{
    LOCKED(&output_lock);
    print_kept();
}

/* A GPU's printf returns how many arguments it took, -1 for no format, and -2 for any other failure. */
__attribute__((format(printf, 1, 0))) static int keep(const char *format, va_list arguments)
{
    if (!format)
        return -1;
    unsigned rank = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    printed_line added = {
        .keys = {[KEY_BLOCK] = ((uint64_t)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x,
                 [KEY_PHASE] = block_phase(),
                 [KEY_WARP] = rank / WARP_SIZE,
                 [KEY_LANE] = rank % WARP_SIZE}};
    if (vasprintf(&added.string, format, arguments) < 0)
        return -2;
    LOCKED(&output_lock);
    if (lines.count == MAX_KEPT_LINES)
        print_kept();
    added.keys[KEY_TURN] = lines.count;
    if (!LIST_ADD(&lines, added)) {
        (void)fputs(added.string, stdout);
        free(added.string);
    }
    return (int)parse_printf_format(format, 0, NULL);
}

__attribute__((format(printf, 1, 2))) int ferry_cuda_printf_(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = ferry_cuda_this_block_.is_running ? keep(format, arguments) : vprintf(format, arguments);
    va_end(arguments);
    return length;
}

/* Only the first thread to fail on each of the host's threads prints. */
void ferry_cuda_assert_fail_(const char *condition, const char *file, unsigned line, const char *function)
{
    if (!ferry_cuda_this_block_.is_running) {
        (void)fprintf(stderr, "%s:%u: %s: Assertion `%s' failed.\n", file, line, function, condition);
        abort();
    }
    (void)fprintf(stderr, "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n", file,
                  line, function, blockIdx.x, blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y, threadIdx.z,
                  condition);
    block_abandon(cudaErrorAssert);
}

/* What a GPU's assert calls. No header has it, so programs that want a message of their own declare it. */
FERRY_CUDA_API_ void device_assert_fail(const char *message, const char *file, unsigned line,
                                        const char *function, size_t char_bytes) __asm__("__assertfail");

void device_assert_fail(const char *message, const char *file, unsigned line, const char *function,
                        size_t char_bytes)
{
    (void)char_bytes;
    ferry_cuda_assert_fail_(message, file, line, function);
}

void ferry_cuda_trap_(void)
{
    block_abandon(cudaErrorLaunchFailure);
}
