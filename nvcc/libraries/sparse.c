/* cuSPARSE's arithmetic, in plain loops, since the BLAS has no sparse routines. */
#include "libraries/sparse.h"

#include "base/float_traps.h"
#include "checks/checks.h"

static size_t index_bytes(const sparse_array *a, int64_t count)
{
    return (size_t)count * (a->has_wide_indices ? sizeof(int64_t) : sizeof(int));
}

/* These tell the hazard checks what is used, and give false if the device has failed. */

static bool uses_elements(cudaDataType type, const void *array, int64_t first, int64_t count, bool writes)
{
    const void *start = element_address(type, array, first);
    return (writes ? checks_write : checks_read)(start, (size_t)count * type_bytes(type));
}

static bool reads_factor(const scalar *factor)
{
    return !factor->address || checks_read(factor->address, factor->bytes);
}

static bool reads_matrix(const sparse_array *a)
{
    int64_t lines = a->format == CUSPARSE_FORMAT_CSC ? a->columns : a->rows;
    return a->count == 0 ||
           (checks_read(a->outer, index_bytes(a, a->format == CUSPARSE_FORMAT_COO ? a->count : lines + 1)) &&
            checks_read(a->inner, index_bytes(a, a->count)) &&
            uses_elements(a->type, a->values, 0, a->count, false));
}

/** An index from 0, which must be below `limit`. */
static inline int64_t index_at(const sparse_work *work, const void *indices, int64_t place, int64_t limit)
{
    int64_t given =
        work->a.has_wide_indices ? ((const int64_t *)indices)[place] : ((const int *)indices)[place];
    if (given < work->a.base || given - work->a.base >= limit)
        end_program(work->site, "cuSPARSE was given the index %lld, where it takes %d to %lld.",
                    (long long)given, work->a.base, (long long)limit - 1 + work->a.base);
    return given - work->a.base;
}

static inline int64_t first_of_line(const sparse_work *work, int64_t line)
{
    return index_at(work, work->a.outer, line, work->a.count + 1);
}

/* With a factor of 0, y is not read. */
static bool scale(const dense_array *y, double complex factor)
{
    for (int64_t j = 0; j < y->columns; j++)
        for (int64_t i = 0; i < y->rows; i++) {
            void *place = element_address(y->type, y->values, i * y->row_step + j * y->column_step);
            if ((factor != 0 && !uses_elements(y->type, place, 0, 1, false)) ||
                !uses_elements(y->type, place, 0, 1, true))
                return false;
            element_store(y->type, place, 0,
                          factor == 0 ? 0 : element_times(y->type, factor, element_load(y->type, place, 0)));
        }
    return true;
}

static inline void add_entry(const sparse_work *work, double complex alpha, int64_t entry, int64_t line)
{
    const sparse_array *a = &work->a;
    const dense_array *x = &work->x, *y = &work->y;
    bool is_by_columns = a->format == CUSPARSE_FORMAT_CSC;
    int64_t place = index_at(work, a->inner, entry, is_by_columns ? a->rows : a->columns);
    bool is_turned = is_by_columns == (work->op == CUSPARSE_OPERATION_NON_TRANSPOSE);
    int64_t to = (is_turned ? place : line) * y->row_step, from = (is_turned ? line : place) * x->row_step;
    double complex value = element_load(a->type, a->values, entry);
    if (work->op == CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE)
        value = conj(value);
    value = element_times(y->type, alpha, value);
    for (int64_t j = 0; j < y->columns; j++, to += y->column_step, from += x->column_step) {
        if (!uses_elements(x->type, x->values, from, 1, false))
            return;
        double complex factor = element_load(x->type, x->values, from);
        double complex term = element_times(y->type, value, work->conjugates_x ? conj(factor) : factor);
        element_store(y->type, (void *)y->values, to, element_load(y->type, y->values, to) + term);
    }
}

void sparse_multiply(void *arguments)
{
    const sparse_work *work = arguments;
    const sparse_array *a = &work->a;
    if (!reads_factor(&work->alpha) || !reads_factor(&work->beta) || !reads_matrix(a))
        return;
    HOLD_FLOAT_TRAPS();
    double complex alpha = element_load(work->y.type, scalar_value(&work->alpha), 0);
    if (!scale(&work->y, element_load(work->y.type, scalar_value(&work->beta), 0)))
        return;
    if (a->format == CUSPARSE_FORMAT_COO) {
        for (int64_t entry = 0; entry < a->count; entry++)
            add_entry(work, alpha, entry, index_at(work, a->outer, entry, a->rows));
        return;
    }
    int64_t lines = a->format == CUSPARSE_FORMAT_CSC ? a->columns : a->rows;
    for (int64_t line = 0; line < lines && a->count > 0; line++)
        for (int64_t entry = first_of_line(work, line), end = first_of_line(work, line + 1); entry < end;
             entry++)
            add_entry(work, alpha, entry, line);
}

static void move_entries(const sparse_work *work, const dense_array *dense, bool gathers)
{
    const sparse_array *a = &work->a;
    if (!checks_read(a->inner, index_bytes(a, a->count)) ||
        !uses_elements(a->type, a->values, 0, a->count, gathers))
        return;
    for (int64_t i = 0; i < a->count; i++) {
        void *packed = element_address(a->type, a->values, i);
        void *spread = element_address(a->type, dense->values, index_at(work, a->inner, i, dense->rows));
        if (!uses_elements(a->type, spread, 0, 1, !gathers))
            return;
        memmove(gathers ? packed : spread, gathers ? spread : packed, type_bytes(a->type));
    }
}

void sparse_gather(void *arguments)
{
    const sparse_work *work = arguments;
    move_entries(work, &work->x, true);
}

void sparse_scatter(void *arguments)
{
    const sparse_work *work = arguments;
    move_entries(work, &work->y, false);
}

void sparse_count_up(void *arguments)
{
    const sparse_work *work = arguments;
    if (!checks_write(work->permutation, index_bytes(&work->a, work->a.count)))
        return;
    for (int i = 0; i < work->a.count; i++)
        work->permutation[i] = i;
}

typedef struct {
    int index, old_place, permuted;
} sorted_entry;

static int compare_entries(const void *first, const void *second)
{
    const sorted_entry *a = first, *b = second;
    ORDER_BY(a->index, b->index);
    ORDER_BY(a->old_place, b->old_place);
    return 0;
}

void sparse_sort_lines(void *arguments)
{
    const sparse_work *work = arguments;
    int *indices = (int *)work->a.inner, *permutation = work->permutation;
    size_t bytes = index_bytes(&work->a, work->a.count);
    if (!checks_read(work->a.outer, index_bytes(&work->a, work->a.rows + 1)) ||
        !checks_read(indices, bytes) || !checks_write(indices, bytes) || !checks_write(permutation, bytes))
        return;
    sorted_entry *entries = malloc((size_t)work->a.count * sizeof *entries);
    if (!entries)
        end_program(work->site, "cuSPARSE cannot run on sim: out of memory for a sort.");
    for (int i = 0; i < work->a.count; i++)
        entries[i] = (sorted_entry){.index = indices[i], .old_place = i, .permuted = permutation[i]};
    for (int64_t line = 0; line < work->a.rows; line++) {
        int64_t first = first_of_line(work, line), end = first_of_line(work, line + 1);
        if (end > first)
            qsort(entries + first, (size_t)(end - first), sizeof *entries, compare_entries);
    }
    for (int i = 0; i < work->a.count; i++) {
        indices[i] = entries[i].index;
        permutation[i] = entries[i].permuted;
    }
    free(entries);
}

void sparse_offsets_to_rows(void *arguments)
{
    const sparse_work *work = arguments;
    if (work->a.count == 0 || !checks_read(work->a.outer, index_bytes(&work->a, work->a.rows + 1)) ||
        !checks_write(work->a.inner, index_bytes(&work->a, work->a.count)))
        return;
    for (int row = 0; row < work->a.rows; row++)
        for (int64_t entry = first_of_line(work, row); entry < first_of_line(work, row + 1); entry++)
            ((int *)work->a.inner)[entry] = row + work->a.base;
}

void sparse_rows_to_offsets(void *arguments)
{
    const sparse_work *work = arguments;
    if (!checks_read(work->a.inner, index_bytes(&work->a, work->a.count)) ||
        !checks_write(work->a.outer, index_bytes(&work->a, work->a.rows + 1)))
        return;
    int entry = 0;
    for (int64_t row = 0; row <= work->a.rows; row++) {
        while (entry < work->a.count && index_at(work, work->a.inner, entry, work->a.rows) < row)
            entry++;
        ((int *)work->a.outer)[row] = entry + work->a.base;
    }
}
