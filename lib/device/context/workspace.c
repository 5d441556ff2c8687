/* Growing and freeing a context's stack of scratch blocks. */
#include "device/context/workspace.h"

static void release_workspaces(ferry_context *ctx)
{
    for (size_t i = 0; i < ctx->workspaces.capacity; i++)
        storage_release(ctx->workspaces.items[i]);
    free(ctx->workspaces.items);
}

/* Each block grows to the largest size asked of it, with room to spare for sizes that creep up from step to
 * step. */
ferry_status workspace_take(ferry_site site, storage **out, ferry_context *ctx, size_t bytes)
{
    REQUIRE_MEMORY(LIST_RESERVE(&ctx->workspaces, ctx->workspaces_in_use + 1));
    storage **slot = &ctx->workspaces.items[ctx->workspaces_in_use];
    if (!*slot || (*slot)->bytes < bytes) {
        size_t grown = *slot ? (*slot)->bytes + (*slot)->bytes / 8 : 0;
        context_on_close(ctx, release_workspaces);
        storage_release(*slot);
        *slot = NULL;
        TRY(storage_allocate_temporary(site, slot, ctx, MEMORY_DEVICE, bytes > grown ? bytes : grown));
    }
    ctx->workspaces_in_use++;
    *out = *slot;
    return FERRY_OK;
}
