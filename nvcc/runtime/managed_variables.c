/* __managed__ variables. The linker puts a file's into pages of their own (driver/join.c), and at the
 * program's next call of CUDA those pages become managed memory, which starts on the host. */
#include "runtime/managed.h"

#include <ferry_cuda/module.h>

static ferry_cuda_managed_pages_ *waiting; /* a stack of those that are not managed yet */

void ferry_cuda_register_managed_(ferry_cuda_managed_pages_ *pages)
{
    pages->next = __atomic_load_n(&waiting, __ATOMIC_RELAXED);
    while (
        !__atomic_compare_exchange_n(&waiting, &pages->next, pages, true, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        continue;
}

static ferry_cuda_managed_pages_ *take_waiting(void)
{
    if (!__atomic_load_n(&waiting, __ATOMIC_RELAXED))
        return NULL;
    return __atomic_exchange_n(&waiting, NULL, __ATOMIC_ACQUIRE);
}

cudaError_t managed_variables_prepare(ferry_context *ctx)
{
    for (ferry_cuda_managed_pages_ *pages = take_waiting(); pages; pages = pages->next) {
        CUDA_TRY(managed_adopt(pages->start, (size_t)(pages->end - pages->start)));
        for (const ferry_cuda_managed_variable_ *each = pages->variables; each->start; each++)
            if (each->bytes > 0)
                CUDA_TRY(error_of(simulator_register_memory(ctx, MEMORY_MANAGED, each->start, each->bytes)));
    }
    return cudaSuccess;
}

void ferry_cuda_unregister_managed_(ferry_cuda_managed_pages_ *gone)
{
    for (ferry_cuda_managed_pages_ *each = take_waiting(), *next; each; each = next) {
        next = each->next;
        if (each != gone)
            ferry_cuda_register_managed_(each);
    }
    if (!managed_is_variable(gone->start))
        return;
    for (const ferry_cuda_managed_variable_ *each = gone->variables; each->start; each++)
        if (each->bytes > 0)
            simulator_free(each->start);
    managed_free(gone->start);
}

void ferry_cuda_note_managed_variable_(const char *file, int line)
{
    simulator_expect_polling();
    blind_spot_add(
        "The migrations of the __managed__ variable at %s:%d, which is inline or a template, are not in "
        "the ledger.",
        file, line);
}
