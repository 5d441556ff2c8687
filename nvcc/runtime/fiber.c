/* The stacks of fibers. */
#include "runtime/fiber.h"

#include <sys/mman.h>

/* A GPU gives a thread at most 512 KiB, and host code needs some more. Only the pages in use take memory. */
/* The count of pages is odd, or the stacks would all fall into the same few sets of the TLB. */
enum { STACK_BYTES = 161 * 4096, STAGGERED_LINES = 64 };

/* The stacks' tops are staggered, or they would all fall into the same sets of the cache. */
bool fiber_prepare(fiber *made, size_t index, void (*entry)(void))
{
    char *stack = (char *)made->stack;
    if (!stack)
        stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED)
        return false;
    (void)madvise(stack, STACK_BYTES, MADV_NOHUGEPAGE);
    allow_only(stack, STACK_BYTES, STACK_BYTES);
    void **top = (void **)(stack + STACK_BYTES - index * 5 % STAGGERED_LINES * CACHE_LINE);
#ifdef __x86_64__
    *--top = NULL; /* the return address of `entry`, at which backtraces end */
#endif
    made->context = (ferry_cuda_context_){.stack_pointer = (void *)top, .resume = entry};
    made->stack = stack;
    made->stack_bytes = STACK_BYTES;
    return true;
}

void fiber_free(const fiber *gone)
{
    allow_only((void *)gone->stack, STACK_BYTES, STACK_BYTES);
    (void)munmap((void *)gone->stack, STACK_BYTES);
}
