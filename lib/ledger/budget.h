/* Budgets as files. docs/transfer-checks.md describes the format. */
#ifndef LEDGER_BUDGET_FILE_H
#define LEDGER_BUDGET_FILE_H

#include "base/text.h"
#include "ledger/entry.h"

#define NO_LIMIT UINT64_MAX

/** One "allow" line: which transfers it covers, and how many of them one call may make. */
typedef struct {
    ferry_kinds kinds;
    ferry_reasons reasons;
    uint64_t each; /* it covers only transfers of at most this many bytes */
    uint64_t count, bytes;
} allowance;

enum { MAX_ALLOWANCES = 32 };

typedef struct {
    size_t index; /* in its budget */
    uint64_t line;
    uint64_t warmup;
    LIST(allowance) allowances;
    char name[];
} budget_region;

/** A budget records this, because an MPI that is not CUDA-aware adds staging copies to the ledger. */
typedef enum { MPI_IS_UNUSED, MPI_IS_STAGED, MPI_IS_CUDA_AWARE } mpi_kind;
extern const char *const mpi_kind_names[];

/** All zero is empty. */
typedef struct {
    mpi_kind mpi;
    HASH_MAP(budget_region) regions;
} budget;

void budget_free(budget *limits);
budget_region *budget_find(const budget *limits, const char *name);

/** Find a region, or add it with nothing allowed. */
ferry_status budget_add(budget_region **out, budget *limits, const char *name);

/** Raise the limits of the region's line that covers the same transfers, or add the line. */
ferry_status budget_widen(budget_region *region, allowance wanted);

/** This rank's budget file, as path_expand names it. For reading, an existing file named exactly `pattern` is
 * shared by all ranks. */
ferry_status budget_path(text *out, const char *pattern, bool is_read);

/** Read into an empty budget. */
ferry_status budget_read(budget *limits, const char *path);
ferry_status budget_write(const budget *limits, const char *path);

/** Add the line as a file would have it, without indent or newline. */
void allowance_print(text *out, const allowance *line);

#endif
