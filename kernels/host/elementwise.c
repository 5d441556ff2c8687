/* Element-wise functions on the host. Each is one vectorised loop over packed operands; scalars and strided
 * operands pass through small buffers that stay in the L1 cache. */
#include "host/kernels.h"

#include <string.h>
#include <tgmath.h>

enum { OPERANDS = 1 + MAX_INPUTS, BLOCK = 512 };

typedef void elementwise_loop(void *const data[OPERANDS], int64_t first, int64_t count);

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define DEFINE_LOOP(dtype, Type, function, inputs, Out, A, expression)                          \
    VECTORISED static void loop_##function##_##dtype(void *const data[OPERANDS], int64_t first, \
                                                     int64_t count)                             \
    {                                                                                           \
        typedef Type T;                                                                         \
        Out *out = data[0];                                                                     \
        const A *as = data[1];                                                                  \
        const T *bs = data[2], *cs = data[3];                                                   \
        _Pragma("omp simd") for (int64_t j = 0; j < count; j++)                                 \
        {                                                                                       \
            int64_t i = first + j;                                                              \
            A a = as[j];                                                                        \
            T b = inputs > 1 ? bs[j] : 0, c = inputs > 2 ? cs[j] : 0;                           \
            (void)i, (void)b, (void)c;                                                          \
            out[j] = (Out)(expression);                                                         \
        }                                                                                       \
    }
// NOLINTEND(bugprone-macro-parentheses)
#define DEFINE_LOOPS(function, name, inputs, types, Out, A, expression) \
    types(DEFINE_LOOP, function, inputs, Out, A, expression)
ELEMENTWISE_FUNCTIONS(DEFINE_LOOPS)

typedef struct {
    elementwise_loop *loop;
    int8_t inputs, out_bytes, a_bytes; /* 0 bytes means the size of the call's type */
} elementwise_row;

typedef struct {
    char not_an_element[32]; /* larger than any element, so that BYTES_OF gives 0 for T alone */
} T;
#define BYTES_OF(Type) (sizeof(Type) % sizeof(T))
#define LIST_LOOP(dtype, Type, function, inputs, Out, A) \
    [function][dtype] = {loop_##function##_##dtype, inputs, BYTES_OF(Out), BYTES_OF(A)},
#define LIST_LOOPS(function, name, inputs, types, Out, A, expression) \
    types(LIST_LOOP, function, inputs, Out, A)
static const elementwise_row rows[FUNCTION_COUNT][DTYPE_COUNT] = {ELEMENTWISE_FUNCTIONS(LIST_LOOPS)};

BODY void copy_each(size_t bytes, char *to, int64_t to_stride, const char *from, int64_t from_stride,
                    int64_t count)
{
    for (int64_t j = 0; j < count; j++)
        memcpy(to + j * to_stride * (int64_t)bytes, from + j * from_stride * (int64_t)bytes, bytes);
}

static void copy_strided(int64_t bytes, void *to, int64_t to_stride, const void *from, int64_t from_stride,
                         int64_t count)
{
    if (bytes == 16)
        copy_each(16, to, to_stride, from, from_stride, count);
    else if (bytes == 8)
        copy_each(8, to, to_stride, from, from_stride, count);
    else if (bytes == 4)
        copy_each(4, to, to_stride, from, from_stride, count);
    else
        copy_each(1, to, to_stride, from, from_stride, count);
}

static void elementwise_share(const kernel_call *call, range share)
{
    const elementwise_call *elementwise = &call->elementwise;
    const elementwise_row *row = &rows[elementwise->function][call->type];
    int inner = elementwise->ndim - 1;
    int64_t plain = element_bytes(call->type), max_run = INT64_MAX;
    int64_t bytes[OPERANDS] = {row->out_bytes ? row->out_bytes : plain, row->a_bytes ? row->a_bytes : plain,
                               plain, plain};
    _Alignas(64) char buffers[OPERANDS][BLOCK * sizeof(ferry_c128)];
    void *data[OPERANDS] = {buffers[0], buffers[1], buffers[2], buffers[3]};
    for (int k = 0; k <= row->inputs; k++) {
        if (elementwise->operands[k].strides[inner] != 1)
            max_run = BLOCK;
        if (!elementwise->operands[k].data)
            copy_strided(bytes[k], buffers[k], 1, (uint64_t[]){elementwise->operands[k].value, 0}, 0,
                         min64(BLOCK, share.last - share.first));
    }
    for (int64_t i = share.first, count; i < share.last; i += count) {
        count = min64(min64(share.last - i, max_run),
                      elementwise->shape[inner] - (inner ? i % elementwise->shape[inner] : i));
        int64_t offsets[OPERANDS];
        elementwise_locate(offsets, elementwise, i);
        for (int k = 0; k <= row->inputs; k++) {
            const elementwise_operand *operand = &elementwise->operands[k];
            if (!operand->data)
                continue;
            char *start = (char *)operand->data + offsets[k] * bytes[k];
            if (operand->strides[inner] == 1)
                data[k] = start;
            else if (k > 0)
                copy_strided(bytes[k], buffers[k], 1, start, operand->strides[inner], count);
        }
        row->loop(data, i, count);
        const elementwise_operand *out = &elementwise->operands[0];
        if (out->strides[inner] != 1)
            copy_strided(bytes[0], (char *)out->data + offsets[0] * bytes[0], out->strides[inner], buffers[0],
                         1, count);
    }
}

void host_elementwise(const kernel_call *call)
{
    int64_t elements = live_elements(call->elementwise.size);
    host_for(elementwise_share, call, elements, elements);
}
