/* The program with which each release wrote the files in its folder here. Do not change its lines: the stored
 * profiles name them. It uploads 48 bytes once, and then adds 1 to the field and downloads its sum in 10
 * steps. */
#include <ferry/ferry.h>

int main(int argc, char **argv)
{
    const double start[] = {0.5, -1, 2, 3, 4, 1e10};
    ferry_context *ctx;
    ferry_array *field, *total;
    FERRY_CHECK(ferry_open(&ctx, NULL));
    FERRY_CHECK(ferry_from_host(&field, ctx, FERRY_F64, 2, (int64_t[]){2, 3}, start));
    FERRY_CHECK(ferry_zeros(&total, ctx, FERRY_F64, 0, NULL));
    for (int step = 0; step < 10; step++) {
        FERRY_REGION("step", "app");
        double sum;
        FERRY_CHECK(ferry_binary_scalar(field, FERRY_ADD, field, 1));
        FERRY_CHECK(ferry_sum(total, field));
        FERRY_CHECK(ferry_item(&sum, total));
#ifdef EXTRA_DOWNLOAD
        FERRY_CHECK(ferry_item(&sum, total));
#endif
    }
    FERRY_CHECK(ferry_dump("field", 10, field));
#ifdef ferry_save /* release 0.1 has no checkpoints */
    if (argc > 1)
        FERRY_CHECK(ferry_save(argv[1], field));
#endif
    ferry_release(field);
    ferry_release(total);
    ferry_close(ctx);
}
