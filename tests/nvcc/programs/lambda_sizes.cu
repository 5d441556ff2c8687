/* The sizes of extended lambdas, on the host and in a kernel that is given one. */
#include "check.cuh"

struct record {
    char bytes[500];
};

template <class Functor> __global__ void apply(Functor functor, int after, int *out)
{
    out[0] = sizeof functor, out[1] = functor(1), out[2] = after;
}

template <class Functor> static void show(const char *name, Functor functor)
{
    device_array<int> out(3);
    apply<<<1, 1>>>(functor, 7, out.data);
    std::vector<int> got = out.read();
    printf("%s: %zu bytes, aligned to %zu; in a kernel %d; gives %d %d\n", name, sizeof functor,
           alignof(Functor), got[0], got[1], got[2]);
}

#define BOTH_KINDS(name, value)                                                              \
    show("host and device, " name, [=] __host__ __device__(int i) -> int { return value; }); \
    show("device, " name, [=] __device__(int i) -> int { return value; })

int main(int count, char **)
{
    char small = count > 0, other = 2 * small;
    int whole = 3 * small;
    double real = 4 * small;
    record large = {{5, 6}};
    auto inner = [=] __host__ __device__(int i) { return real + i; };
    BOTH_KINDS("nothing", i);
    BOTH_KINDS("a char", small + i);
    BOTH_KINDS("an int", whole + i);
    BOTH_KINDS("with padding", small + real + other);
    BOTH_KINDS("500 bytes", large.bytes[i]);
    BOTH_KINDS("a lambda", inner(i));
    return finish();
}
