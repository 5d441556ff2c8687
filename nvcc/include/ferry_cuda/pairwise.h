/* Reducing as a tree. A long sum of floats that is added from left to right loses far more than a GPU's does.
 */
#ifndef FERRY_CUDA_PAIRWISE_H
#define FERRY_CUDA_PAIRWISE_H
#pragma GCC system_header

namespace ferry_cuda_
{

/** Combine item(first) to item(end - 1), of which there is at least one. */
template <class T, class Item, class Combine>
T reduce_pairwise(long long first, long long end, Item &item, Combine &combine)
{
    if (end - first > 16) {
        T left = reduce_pairwise<T>(first, first + (end - first) / 2, item, combine);
        T right = reduce_pairwise<T>(first + (end - first) / 2, end, item, combine);
        return combine(left, right);
    }
    T result = item(first);
    while (++first < end) {
        T next = item(first);
        result = combine(result, next);
    }
    return result;
}

} // namespace ferry_cuda_

#endif
