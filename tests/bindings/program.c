/* A C program with a region and a download in each step. tests/install.sh builds it against an installed
 * Ferry and checks its profile. */
#include <ferry/ferry.h>

int main(void)
{
    ferry_context *ctx;
    ferry_array *x;
    double value = 0;
    FERRY_CHECK(ferry_open(&ctx, NULL));
    FERRY_CHECK(ferry_zeros(&x, ctx, FERRY_F64, 0, NULL));
    for (int i = 0; i < 5; i++) {
        FERRY_REGION("step", "app");
        FERRY_CHECK(ferry_binary_scalar(x, FERRY_ADD, x, 1));
        FERRY_CHECK(ferry_item(&value, x)); /* planted */
    }
    ferry_release(x);
    ferry_close(ctx);
    printf("C %s\n", value == 5 ? "passed" : "failed");
}
