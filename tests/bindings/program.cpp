/* A program on the C++ header, with a kernel, regions and a download, in a step that ends by throwing an
 * exception. tests/install.sh builds it against an installed Ferry and checks its profile. */
#include <ferry/ferry.hpp>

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
    ferry::check(ferry_launch(count_up, ferry_each_row(x), x));
    double value = ferry::item(x); /* planted */
    FERRY_TIMED_REGION(timing, ferry_array_context(x), "timed");
    FERRY_ASSERT_NO_TRANSFERS(ferry_array_context(x));
    throw std::range_error(std::to_string(static_cast<int>(value)));
}

/* Lists in braces, a result's struct, and an error with its line. */
static bool handles_work(ferry_context *ctx)
{
    ferry::array keys = ferry::zeros(ctx, FERRY_I32, {6}), grid = ferry::empty(ctx, FERRY_F64, {6, 2});
    ferry::array turned = ferry::reshape(grid, std::vector<int64_t>{3, -1}), moved = std::move(grid);
    ferry::fill(moved, 1);
    ferry::sort_by_key(keys, nullptr, {moved}, 0);
    ferry::solver poisson = ferry::solver_create_poisson(turned);
    ferry::solve(turned, poisson, turned);
    const int line_of_add = __LINE__ + 2;
    try {
        ferry::add(moved, moved, turned);
    } catch (const ferry::error &error) {
        std::string line =
            "program.cpp:" + std::to_string(line_of_add) + ": add: f64[3,4] does not broadcast";
        return error.status() == FERRY_ERR_ARGUMENT &&
               std::string(error.what()).find(line) != std::string::npos && !grid &&
               ferry::solver_get_result(poisson).stop == FERRY_STOP_CONVERGED &&
               ferry::shape_of(turned)[1] == 4;
    }
    return false;
}

int main()
{
    if (!handles_work(ferry::open("host")))
        return 1;
    ferry::context ctx = ferry::open();
    ferry::array x = ferry::zeros(ctx, FERRY_F64, {});
    for (int i = 1; i <= 5; i++) {
        ferry_timing timing = {};
        try {
            step(x, timing);
        } catch (const std::range_error &error) {
            if (error.what() != std::to_string(i) || !timing.synced)
                return 1;
        }
    }
    printf("C++ passed\n");
}
