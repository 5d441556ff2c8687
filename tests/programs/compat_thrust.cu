/* Both halves of a program that passes a Thrust vector from a file with <ferry/cuda_compat.h> to one without.
 * The vector's type is named after cudaFree, so they link only if the header leaves that name alone. */
#include <cstdio>
#include <thrust/universal_vector.h>

size_t size_of(const thrust::universal_vector<int> &values);

#ifdef FERRY_CUDA_COMPAT_H
int main()
{
    void *memory;
    if (cudaMalloc(&memory, 8) != cudaSuccess || cudaFree(memory) != cudaSuccess) /* the free */
        return 1;
    printf("%zu elements\n", size_of(thrust::universal_vector<int>()));
}
#else
size_t size_of(const thrust::universal_vector<int> &values)
{
    return values.size();
}
#endif
