/* A C++ program with a kernel, regions and a download, in a step that ends by throwing an exception.
 * tests/install.sh builds it against an installed Ferry and checks its profile. */
#include <ferry/ferry.h>

#include <stdexcept>

FERRY_KERNELS_BEGIN(in_cpp);
FERRY_KERNEL(count_up, i, FERRY_INOUT(double, x))
{
    x[i] += 1;
}
FERRY_KERNELS_END(in_cpp);

static void step(ferry_array *x, ferry_timing &timing)
{
    FERRY_REGION("step", "app");
    FERRY_NVTX_RANGE("step");
    double value;
    FERRY_CHECK(ferry_launch(count_up, ferry_each_row(x), x));
    FERRY_CHECK(ferry_item(&value, x)); /* planted */
    FERRY_TIMED_REGION(timing, ferry_array_context(x), "timed");
    FERRY_ASSERT_NO_TRANSFERS(ferry_array_context(x));
    throw std::range_error(std::to_string(static_cast<int>(value)));
}

int main()
{
    ferry_context *ctx;
    ferry_array *x;
    FERRY_CHECK(ferry_open(&ctx, nullptr));
    FERRY_CHECK(ferry_zeros(&x, ctx, FERRY_F64, 0, nullptr));
    for (int i = 1; i <= 5; i++) {
        ferry_timing timing = {};
        try {
            step(x, timing);
        } catch (const std::range_error &error) {
            if (error.what() != std::to_string(i) || !timing.synced)
                return 1;
        }
    }
    ferry_release(x);
    ferry_close(ctx);
    printf("C++ passed\n");
}
