/* Saving and loading arrays as .npy files, through the ledger. */
#include "array/npy.h"
#include "base/output.h"

#include <ferry/checkpoint.h>

/* The values are downloaded straight behind the header, so that the host holds them once. */
ferry_status ferry_save_at(ferry_site site, const char *path, const ferry_array *array)
{
    REQUIRE(path && *path, "the path is NULL or empty");
    REQUIRE(array, "the array is NULL");
    SCOPED_TEXT(file);
    size_t bytes = array_bytes(array);
    npy_add_header(&file, array);
    REQUIRE_MEMORY(!file.failed && LIST_RESERVE(&file.bytes, file.bytes.count + bytes + 1));
    TRY(ferry_to_host_at(site, file.bytes.items + file.bytes.count, array, bytes));
    file.bytes.count += bytes;
    return output_write(path, OUTPUT_ARRAY, &file);
}

ferry_status ferry_load_at(ferry_site site, ferry_array **out, ferry_context *ctx, const char *path)
{
    REQUIRE_OUTPUT(out, "array");
    REQUIRE(ctx, "the context is NULL");
    REQUIRE(path, "the path is NULL");
    SCOPED(host_values_free) host_values read = {0};
    TRY(npy_read(&read, path, NULL));
    return ferry_from_host_at(site, out, ctx, read.layout.dtype, read.layout.ndim, read.layout.shape,
                              read.data);
}

ferry_status ferry_load_into_at(ferry_site site, ferry_array *array, const char *path)
{
    REQUIRE(array, "the array is NULL");
    REQUIRE(path, "the path is NULL");
    SCOPED(host_values_free) host_values read = {0};
    TRY(npy_read(&read, path, array));
    REQUIRE_OR(FERRY_ERR_MISMATCH,
               read.layout.dtype == array->dtype && arrays_same_shape(&read.layout, array),
               "%s holds %s, but the array is %s", path, label_array(&read.layout).string,
               label_array(array).string);
    return ferry_to_device_at(site, array, read.data, array_bytes(array));
}
