/* cuBLAS's arithmetic. Most of it goes through the BLAS's Fortran interface, which is the same for all four
 * types. Compilers differ in how a Fortran function returns a value, so the reductions use CBLAS. */
#include "libraries/blas.h"

#include "base/float_traps.h"
#include "base/module.h"
#include "checks/checks.h"
#include "libraries/blas_operands.h"

#include <math.h>

static void *library;

static void load(void)
{
    library = blas_open();
}

void blas_require(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!library)
        end_program(simulator_callers(NULL)->frames[0], "cuBLAS cannot run on sim: " BLAS_MISSING ".");
}

typedef void any_function(void);

static any_function *find(const char *prefix, cudaDataType type, const char *routine, const char *suffix)
{
    char name[32], letter = "sdcz"[type_is_double(type) + 2 * type_is_complex(type)];
    (void)snprintf(name, sizeof name, "%s%c%s%s", prefix, letter, routine, suffix);
    any_function *found = __extension__(any_function *) dlsym(library, name);
    if (!found)
        ferry_cuda_refuse_(NULL, 0, "a BLAS that lacks some of the standard routines");
    return found;
}

/* Every argument is an address. After them Fortran wants the length of each string, which is 1, and it
 * ignores what else it is given. */
static void call_fortran(cudaDataType type, const char *routine, const void *const *given, size_t count)
{
    typedef uintptr_t word;
    word w[15];
    for (size_t i = 0; i < COUNT_OF(w); i++)
        w[i] = i < count ? (word)given[i] : 1;
    ((void (*)(word, word, word, word, word, word, word, word, word, word, word, word, word, word, word))find(
        "", type, routine, "_"))(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11],
                                 w[12], w[13], w[14]);
}

#define FORTRAN(routine, ...)                                        \
    call_fortran(call->type, routine, (const void *[]){__VA_ARGS__}, \
                 COUNT_OF(((const void *[]){__VA_ARGS__})))
#define OPERAND(x) call->x.start, &call->x.step
#define ALPHA scalar_value(&call->alpha)
#define BETA scalar_value(&call->beta)

/* Each routine begins by naming the elements that it uses. */
#define USES(...)       \
    if (!(__VA_ARGS__)) \
    return
#define VECTOR(x, count, use) uses_vector(call, call->x, count, use)
#define MATRIX(x, trans, rows, columns, use) uses_matrix(call, call->x, trans, rows, columns, use)
#define TRIANGLE(x, order, use) uses_triangle(call, call->x, order, use)
#define TIMES_ALPHA read_unless_zero(&call->alpha, call->type)
#define PLUS_BETA updated_unless_zero(&call->beta, call->type)
#define SIDE_ORDER (call->side == 'L' ? call->m : call->n)

static operand member_of(operand batch, cudaDataType type, int index)
{
    if (batch.is_list)
        batch.start = ((const void *const *)batch.start)[index];
    else if (batch.stride)
        batch.start = element_address(type, batch.start, index * batch.stride);
    return batch;
}

void blas_run(void *arguments)
{
    const blas_call *all = arguments;
    USES(uses_arguments(all));
    HOLD_FLOAT_TRAPS();
    for (int i = 0; i < all->batch; i++) {
        blas_call one = *all;
        one.a = member_of(all->a, all->type, i);
        one.b = member_of(all->b, all->type, i);
        one.c = member_of(all->c, all->type, i);
        if (all->pivots)
            one.pivots += (size_t)i * (size_t)all->n;
        if (all->result)
            one.result = (char *)all->result + (size_t)i * all->result_bytes;
        all->run(&one);
    }
}

static void *entry(const blas_call *call, operand matrix, int64_t row, int64_t column)
{
    return element_address(call->type, matrix.start, row + column * matrix.step);
}

/* Level 1. */

static int place_of_largest(cudaDataType type, int count, const void *x, int step)
{
    return (int)((size_t(*)(int, const void *, int))find("cblas_i", type, "amax", ""))(count, x, step);
}

void blas_amax(const blas_call *call)
{
    USES(VECTOR(a, call->n, READ));
    *(int *)call->result =
        call->n > 0 ? 1 + place_of_largest(call->type, call->n, call->a.start, call->a.step) : 0;
}

/* The BLAS has no such routine. */
void blas_amin(const blas_call *call)
{
    USES(VECTOR(a, call->n, READ));
    int best = 0;
    double least = INFINITY;
    for (int i = 0; i < call->n; i++) {
        double complex value = element_load(call->type, call->a.start, (int64_t)i * call->a.step);
        double size = fabs(creal(value)) + fabs(cimag(value));
        if (i == 0 || size < least) {
            best = i + 1;
            least = size;
        }
    }
    *(int *)call->result = best;
}

void blas_norm(const blas_call *call)
{
    USES(VECTOR(a, call->n, READ));
    const char *prefix = "cblas_";
    if (type_is_complex(call->type))
        prefix = type_is_double(call->type) ? "cblas_d" : "cblas_s";
    any_function *norm = find(prefix, call->type, call->routine, "");
    if (type_is_double(call->type))
        *(double *)call->result =
            ((double (*)(int, const void *, int))norm)(call->n, call->a.start, call->a.step);
    else
        *(float *)call->result =
            ((float (*)(int, const void *, int))norm)(call->n, call->a.start, call->a.step);
}

void blas_dot(const blas_call *call)
{
    USES(VECTOR(a, call->n, READ) && VECTOR(b, call->n, READ));
#define PARAMETERS int, const void *, int, const void *, int
#define ARGUMENTS call->n, call->a.start, call->a.step, call->b.start, call->b.step
    any_function *dot = find("cblas_", call->type, call->routine, type_is_complex(call->type) ? "_sub" : "");
    if (type_is_complex(call->type))
        ((void (*)(PARAMETERS, void *))dot)(ARGUMENTS, call->result);
    else if (type_is_double(call->type))
        *(double *)call->result = ((double (*)(PARAMETERS))dot)(ARGUMENTS);
    else
        *(float *)call->result = ((float (*)(PARAMETERS))dot)(ARGUMENTS);
}

void blas_axpy(const blas_call *call)
{
    USES(VECTOR(a, call->n, READ) && VECTOR(b, call->n, UPDATED));
    FORTRAN("axpy", &call->n, ALPHA, OPERAND(a), OPERAND(b));
}

void blas_scal(const blas_call *call)
{
    USES(VECTOR(a, call->n, updated_unless_zero(&call->alpha, call->type)));
    FORTRAN(call->routine, &call->n, ALPHA, OPERAND(a));
}

void blas_move(const blas_call *call)
{
    bool swaps = strcmp(call->routine, "swap") == 0;
    USES(VECTOR(a, call->n, swaps ? UPDATED : READ) && VECTOR(b, call->n, swaps ? UPDATED : WRITTEN));
    FORTRAN(call->routine, &call->n, OPERAND(a), OPERAND(b));
}

void blas_rot(const blas_call *call)
{
    USES(VECTOR(a, call->n, UPDATED) && VECTOR(b, call->n, UPDATED));
    FORTRAN("rot", &call->n, OPERAND(a), OPERAND(b), ALPHA, BETA);
}

void blas_rotm(const blas_call *call)
{
    USES(VECTOR(a, call->n, UPDATED) && VECTOR(b, call->n, UPDATED));
    FORTRAN("rotm", &call->n, OPERAND(a), OPERAND(b), ALPHA);
}

void blas_rotg(const blas_call *call)
{
    USES(VECTOR(a, 1, UPDATED) && VECTOR(b, 1, UPDATED) && VECTOR(c, 1, WRITTEN) &&
         checks_write(call->result, type_bytes(call->type)));
    FORTRAN("rotg", call->a.start, call->b.start, call->c.start, call->result);
}

/* Level 2. */

void blas_gemv(const blas_call *call)
{
    bool is_plain = call->trans == 'N';
    USES(MATRIX(a, 'N', call->m, call->n, TIMES_ALPHA) &&
         VECTOR(b, is_plain ? call->n : call->m, TIMES_ALPHA) &&
         VECTOR(c, is_plain ? call->m : call->n, PLUS_BETA));
    FORTRAN("gemv", &call->trans, &call->m, &call->n, ALPHA, OPERAND(a), OPERAND(b), BETA, OPERAND(c));
}

void blas_symv(const blas_call *call)
{
    USES(TRIANGLE(a, call->n, TIMES_ALPHA) && VECTOR(b, call->n, TIMES_ALPHA) &&
         VECTOR(c, call->n, PLUS_BETA));
    FORTRAN(call->routine, &call->uplo, &call->n, ALPHA, OPERAND(a), OPERAND(b), BETA, OPERAND(c));
}

void blas_ger(const blas_call *call)
{
    USES(VECTOR(a, call->m, READ) && VECTOR(b, call->n, READ) && MATRIX(c, 'N', call->m, call->n, UPDATED));
    FORTRAN(call->routine, &call->m, &call->n, ALPHA, OPERAND(a), OPERAND(b), OPERAND(c));
}

void blas_syr(const blas_call *call)
{
    USES(VECTOR(a, call->n, READ) && TRIANGLE(c, call->n, UPDATED));
    FORTRAN(call->routine, &call->uplo, &call->n, ALPHA, OPERAND(a), OPERAND(c));
}

void blas_triangular_vector(const blas_call *call)
{
    USES(TRIANGLE(a, call->n, READ) && VECTOR(b, call->n, UPDATED));
    FORTRAN(call->routine, &call->uplo, &call->trans, &call->diag, &call->n, OPERAND(a), OPERAND(b));
}

/* Level 3, and cuBLAS's additions to it. */

void blas_gemm(const blas_call *call)
{
    USES(MATRIX(a, call->trans, call->m, call->k, TIMES_ALPHA) &&
         MATRIX(b, call->trans_b, call->k, call->n, TIMES_ALPHA) &&
         MATRIX(c, 'N', call->m, call->n, PLUS_BETA));
    FORTRAN("gemm", &call->trans, &call->trans_b, &call->m, &call->n, &call->k, ALPHA, OPERAND(a), OPERAND(b),
            BETA, OPERAND(c));
}

void blas_symm(const blas_call *call)
{
    USES(TRIANGLE(a, SIDE_ORDER, TIMES_ALPHA) && MATRIX(b, 'N', call->m, call->n, TIMES_ALPHA) &&
         MATRIX(c, 'N', call->m, call->n, PLUS_BETA));
    FORTRAN(call->routine, &call->side, &call->uplo, &call->m, &call->n, ALPHA, OPERAND(a), OPERAND(b), BETA,
            OPERAND(c));
}

void blas_syrk(const blas_call *call)
{
    USES(MATRIX(a, call->trans, call->n, call->k, TIMES_ALPHA) && TRIANGLE(c, call->n, PLUS_BETA));
    FORTRAN(call->routine, &call->uplo, &call->trans, &call->n, &call->k, ALPHA, OPERAND(a), BETA,
            OPERAND(c));
}

void blas_trsm(const blas_call *call)
{
    USES(TRIANGLE(a, SIDE_ORDER, TIMES_ALPHA) && MATRIX(b, 'N', call->m, call->n, TIMES_ALPHA | WRITTEN));
    FORTRAN("trsm", &call->side, &call->uplo, &call->trans, &call->diag, &call->m, &call->n, ALPHA,
            OPERAND(a), OPERAND(b));
}

/* cuBLAS writes the product into a third matrix. */
void blas_trmm(const blas_call *call)
{
    USES(TRIANGLE(a, SIDE_ORDER, TIMES_ALPHA) && MATRIX(b, 'N', call->m, call->n, READ) &&
         MATRIX(c, 'N', call->m, call->n, WRITTEN));
    for (int j = 0; j < call->n; j++)
        memmove(entry(call, call->c, 0, j), entry(call, call->b, 0, j),
                (size_t)call->m * type_bytes(call->type));
    FORTRAN("trmm", &call->side, &call->uplo, &call->trans, &call->diag, &call->m, &call->n, ALPHA,
            OPERAND(a), OPERAND(c));
}

/* A matrix whose factor is 0 is not read. */
static double complex scaled_entry(const blas_call *call, const void *factor, operand matrix, char trans,
                                   int row, int column)
{
    double complex scale = element_load(call->type, factor, 0);
    if (scale == 0)
        return 0;
    const void *address = trans == 'N' ? entry(call, matrix, row, column) : entry(call, matrix, column, row);
    double complex value = element_load(call->type, address, 0);
    return element_times(call->type, scale, trans == 'C' ? conj(value) : value);
}

void blas_geam(const blas_call *call)
{
    USES(MATRIX(a, call->trans, call->m, call->n, TIMES_ALPHA) &&
         MATRIX(b, call->trans_b, call->m, call->n, read_unless_zero(&call->beta, call->type)) &&
         MATRIX(c, 'N', call->m, call->n, WRITTEN));
    for (int j = 0; j < call->n; j++)
        for (int i = 0; i < call->m; i++)
            element_store(call->type, entry(call, call->c, i, j), 0,
                          scaled_entry(call, ALPHA, call->a, call->trans, i, j) +
                              scaled_entry(call, BETA, call->b, call->trans_b, i, j));
}

void blas_dgmm(const blas_call *call)
{
    USES(MATRIX(a, 'N', call->m, call->n, READ) && VECTOR(b, SIDE_ORDER, READ) &&
         MATRIX(c, 'N', call->m, call->n, WRITTEN));
    bool is_left = call->side == 'L';
    int64_t first = call->b.step < 0 ? (is_left ? call->m : call->n) - 1 : 0;
    for (int j = 0; j < call->n; j++)
        for (int i = 0; i < call->m; i++) {
            int64_t place = ((is_left ? i : j) - first) * call->b.step;
            element_store(call->type, entry(call, call->c, i, j), 0,
                          element_times(call->type, element_load(call->type, call->b.start, place),
                                        element_load(call->type, entry(call, call->a, i, j), 0)));
        }
}

/* LU factors and their use. A BLAS need not come with LAPACK, which also cannot do without pivots. */

static scalar constant(const blas_call *call, double complex value)
{
    scalar made = {0};
    if (type_is_double(call->type))
        memcpy(made.copy, &value, sizeof value);
    else
        memcpy(made.copy, &(float complex){(float complex)value}, sizeof(float complex));
    return made;
}

static void swap_rows(const blas_call *call, operand matrix, int columns, int one, int other)
{
    if (one != other)
        FORTRAN("swap", &columns, entry(call, matrix, one, 0), &matrix.step, entry(call, matrix, other, 0),
                &matrix.step);
}

/* Gaussian elimination, a column at a time. The result is the first column, from 1, whose pivot is 0. */
void blas_getrf(const blas_call *call)
{
    USES(MATRIX(a, 'N', call->n, call->n, UPDATED) &&
         (!call->pivots || checks_write(call->pivots, (size_t)call->n * sizeof(int))));
    const operand a = call->a;
    const int one = 1;
    int unread, *singular = call->result ? call->result : &unread;
    *singular = 0;
    for (int j = 0; j < call->n; j++) {
        if (call->pivots) {
            call->pivots[j] = j + 1 + place_of_largest(call->type, call->n - j, entry(call, a, j, j), 1);
            swap_rows(call, a, call->n, j, call->pivots[j] - 1);
        }
        double complex pivot = element_load(call->type, entry(call, a, j, j), 0);
        int below = call->n - j - 1;
        if (pivot == 0 && !*singular)
            *singular = j + 1;
        if (pivot == 0 || below == 0)
            continue;
        scalar inverse = constant(call, 1 / pivot), minus_one = constant(call, -1);
        FORTRAN("scal", &below, inverse.copy, entry(call, a, j + 1, j), &one);
        FORTRAN(type_is_complex(call->type) ? "geru" : "ger", &below, &below, minus_one.copy,
                entry(call, a, j + 1, j), &one, entry(call, a, j, j + 1), &a.step,
                entry(call, a, j + 1, j + 1), &a.step);
    }
}

/* Solve for the `k` columns of `b`. With a transposed matrix, the three stages come in the other order. */
void blas_getrs(const blas_call *call)
{
    USES(MATRIX(a, 'N', call->n, call->n, READ) && MATRIX(b, 'N', call->n, call->k, UPDATED) &&
         (!call->pivots || checks_read(call->pivots, (size_t)call->n * sizeof(int))));
    scalar one = constant(call, 1);
    bool is_plain = call->trans == 'N';
    for (int i = 0; i < call->n && call->pivots && is_plain; i++)
        swap_rows(call, call->b, call->k, i, call->pivots[i] - 1);
    for (int stage = 0; stage < 2; stage++) {
        bool is_lower = is_plain == (stage == 0);
        FORTRAN("trsm", "L", is_lower ? "L" : "U", &call->trans, is_lower ? "U" : "N", &call->n, &call->k,
                one.copy, OPERAND(a), OPERAND(b));
    }
    for (int i = call->n - 1; i >= 0 && call->pivots && !is_plain; i--)
        swap_rows(call, call->b, call->k, i, call->pivots[i] - 1);
}

void blas_getri(const blas_call *call)
{
    USES(MATRIX(a, 'N', call->n, call->n, READ) && MATRIX(b, 'N', call->n, call->n, WRITTEN));
    int unread, *singular = call->result ? call->result : &unread;
    *singular = 0;
    for (int j = call->n - 1; j >= 0; j--) {
        if (element_load(call->type, entry(call, call->a, j, j), 0) == 0)
            *singular = j + 1;
        for (int i = 0; i < call->n; i++)
            element_store(call->type, entry(call, call->b, i, j), 0, i == j);
    }
    blas_getrs(call);
}
