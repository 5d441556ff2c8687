/* What nvcc only warns of in device code, where C++ has an error or no meaning. */
#include "check.cuh"

__device__ __noinline__ int lacks_return(int *out)
{
    *out += 1;
}

struct pair {
    int a, b;
};

__device__ int jumps_past_initialisers(int which)
{
    __shared__ volatile int cell;
    int sum = 0;
    pair outer = {1, 2};
    switch (which) {
    case 0:
    case 1:
        const int a = 10, twice[] = {2 * a};
        if (which)
            cell = 7, sum = cell;
        outer.b = a;
        return sum + twice[0] + outer.b;
    case 2:
        int kept = 3;
        int *place = &sum;
        *place += kept;
    case 3:
        kept = 40;
        sum += kept + outer.a;
        break;
    default:
        pair own{which, 100};
        switch (which) {
        case 4: float half = 0.5f; return own.b * half;
        case 5: return own.a;
        }
    case 9: sum = -1;
    }
    return sum;
}

__global__ void run(int *out)
{
    lacks_return(out);
    for (int which = 0; which < 7; which++)
        out[1 + which] = jumps_past_initialisers(which);
}

int main()
{
    device_array<int> out(8);
    run<<<1, 1>>>(out.data);
    CHECK(out.read() == std::vector<int>{1, 30, 37, 44, 41, 50, 5, -1});
    return finish();
}
