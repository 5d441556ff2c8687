/* The smallest simulation on Ferry, with one mistake for `ferry run` to find. */
#include <ferry/ferry.h>

int main(void)
{
    ferry_context *ctx;
    ferry_array *field, *total;
    int64_t cells = 1 << 20;
    FERRY_CHECK(ferry_open(&ctx, NULL)); /* CUDA if there is a GPU, else the host */
    FERRY_CHECK(ferry_zeros(&field, ctx, FERRY_F64, 1, &cells));
    FERRY_CHECK(ferry_zeros(&total, ctx, FERRY_F64, 0, NULL));
    for (int step = 0; step < 100; step++) {
        FERRY_REGION("step", "app");
        double value;
        FERRY_CHECK(ferry_binary_scalar(field, FERRY_ADD, field, 1));
        FERRY_CHECK(ferry_sum(total, field));
        FERRY_CHECK(ferry_item(&value, total)); /* a download in every step */
    }
    ferry_release(field);
    ferry_release(total);
    ferry_close(ctx);
}
