/* Which host kernels run under the program's floating-point traps. The arithmetic that a user asks for does,
 * so that a trap finds the square root of a negative number as it would in a plain loop. Kernels with a
 * defined result for NaN, infinity or huge values do not: their vector comparisons, and the intermediate
 * results that they discard, raise exceptions that are no fault of the program. */
#include "host/kernels.h"

static bool function_may_trap(int function)
{
    switch (function) {
    case FERRY_MODULO:
    case FERRY_MINIMUM:
    case FERRY_MAXIMUM:
    case FERRY_EQUAL:
    case FERRY_NOT_EQUAL:
    case FERRY_LESS:
    case FERRY_LESS_EQUAL:
    case FERRY_GREATER:
    case FERRY_GREATER_EQUAL:
    case FERRY_NOT:
    case FERRY_IS_FINITE:
    case FERRY_IS_NAN:
    case FERRY_IS_INFINITE:
    case FERRY_SIGN:
    case FERRY_SIGN_BIT:
    case FERRY_TRUNC:
    case FERRY_REMAINDER:
    case FERRY_LOG_ADD_EXP:
    case FERRY_FLOOR:
    case FERRY_CEIL:
    case FERRY_ROUND: return false;
    default: return function < FUNCTION_CONVERT || !is_integer((ferry_dtype)(function - FUNCTION_CONVERT));
    }
}

bool host_may_trap(const kernel_call *call)
{
    switch (call->kernel) {
    case KERNEL_ELEMENTWISE: return !is_complex(call->type) && function_may_trap(call->elementwise.function);
    case KERNEL_REDUCE: return call->reduce.reduction == FERRY_SUM || call->reduce.reduction == REDUCE_DOT;
    case KERNEL_SCAN: return !call->scan.exclusive; /* which discards its last sum */
    case KERNEL_SPARSE: return !call->sparse.state;
    case KERNEL_KRYLOV: /* a solver reports an overflow or a NaN as its reason to stop */
    case KERNEL_RESUME:
    case KERNEL_GMRES:
    case KERNEL_GIVENS:
    case KERNEL_SCALES:
    case KERNEL_GRID:
    case KERNEL_MORTON: return false;
    default: return true;
    }
}
