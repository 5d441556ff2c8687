/* Tests DLPack export and import: no copy, the tensor's layout and lifetime, and the cases that are
 * refused. */
#include "support/fixtures.h"

#ifdef HAVE_DLPACK

#include <ferry/dlpack_versioned.h>

typedef struct DLManagedTensorVersioned managed_tensor;

static int deleted;
static void (*own_deleter)(managed_tensor *);

static void count_deletion(managed_tensor *tensor)
{
    deleted++;
    own_deleter(tensor);
}

TEST("an array passes through DLPack with no copy, outlives its handle, and is deleted once; sim refuses")
{
    ferry_array *grid, *columns, *back;
    managed_tensor *tensor;
    OK(ferry_from_host(&grid, ctx, FERRY_I32, SHAPE(2, 3), (int32_t[]){1, 2, 3, 4, 5, 6}));
    OK(ferry_transpose(&columns, grid, NULL));
    ferry_release(grid);
    ferry_counter *counted = counter();
    ferry_context *other = another_stream();
    OK(ferry_binary_scalar(columns, FERRY_MULTIPLY, columns, 10));
    ferry_status status = ferry_to_dlpack(&tensor, columns, ferry_stream(other));
    ferry_release(columns);
    if (on_backend("sim")) {
        FAILS(FERRY_ERR_UNAVAILABLE, "sim shares no memory", status);
        return;
    }
    const DLTensor *view = &tensor->dl_tensor;
    CHECK(view->dtype.code == kDLInt && view->dtype.bits == 32 && view->shape[0] == 3 &&
          view->strides[0] == 1 && view->strides[1] == 3);
    EQUAL(view->device.device_type, on_backend("cuda") ? kDLCUDA : kDLCPU);
    own_deleter = tensor->deleter;
    tensor->deleter = count_deletion;
    tensor->version.major = 2;
    FAILS(FERRY_ERR_UNAVAILABLE, "DLPack 2", ferry_from_dlpack(&back, other, tensor));
    tensor->version.major = tensor->flags = 1;
    FAILS(FERRY_ERR_ARGUMENT, "read-only", ferry_from_dlpack(&back, other, tensor));
    tensor->flags = 0;
    OK(ferry_from_dlpack(&back, other, tensor));
    EQUAL(ferry_counter_count(counted, ALL_KINDS), 0);
    VALUES(back, 10, 40, 20, 50, 30, 60);
    EQUAL(deleted, 0);
    ferry_release(back);
    EQUAL(deleted, 1);
    EQUAL(ferry_counter_count(counted, FERRY_WAIT), on_backend("cuda") ? 2 : 0);
}

#else

TEST("an array passes through DLPack")
{
    harness_skip("Ferry was built without DLPack");
}

#endif
