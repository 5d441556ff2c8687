/* A context's scratch memory on its device: a stack of blocks that is kept from one operation to the next, so
 * that a steady time step allocates nothing. */
#ifndef DEVICE_CONTEXT_WORKSPACE_H
#define DEVICE_CONTEXT_WORKSPACE_H

#include "device/context/storage.h"

/** Take the next block, with at least `bytes`. The context keeps it. */
ferry_status workspace_take(ferry_site site, storage **out, ferry_context *ctx, size_t bytes);

typedef struct {
    ferry_context *ctx;
    size_t in_use;
} workspace_scope;

static inline void workspace_scope_end(const workspace_scope *scope)
{
    scope->ctx->workspaces_in_use = scope->in_use;
}

/** Give back, at the end of the block, the workspaces that were taken inside it. */
#define WORKSPACE_SCOPE(context)                                                   \
    FERRY_SCOPED_(workspace_scope_end, const workspace_scope) = {.ctx = (context), \
                                                                 .in_use = (context)->workspaces_in_use}

#endif
