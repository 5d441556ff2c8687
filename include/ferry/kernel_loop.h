/* The loop that runs a kernel's body on the host, for <ferry/kernel.h>. It is compiled into the program, so
 * that the body is inlined and vectorised. Nothing here is for programs. */
#ifndef FERRY_KERNEL_LOOP_H
#define FERRY_KERNEL_LOOP_H

#include <ferry/kernel_parameters.h>
#include <ferry/launch.h>

/* Move on to the next run of items that differ only in their last index. With `has_lanes`, a run also ends at
 * the last lane. */
FERRY_KERNEL_INLINE_ bool ferry_next_run_(ferry_run_ *run, const ferry_share_ *share, bool has_lanes)
{
    run->item += run->count;
    run->index[2] += run->count;
    if (run->index[2] == share->last[2]) {
        run->index[2] = share->first[2];
        if (++run->index[1] == share->last[1]) {
            run->index[1] = share->first[1];
            run->index[0]++;
        }
    }
    int64_t in_row = share->last[2] - run->index[2], in_lanes = FERRY_LANES_ - run->item % FERRY_LANES_;
    run->count = share->end - run->item < in_row ? share->end - run->item : in_row;
    run->count = has_lanes && in_lanes < run->count ? in_lanes : run->count;
    return run->count > 0;
}

/* For gcc only. Under `omp simd`, clang makes all SIMD lanes share one copy of a body's local arrays. */
#if defined(_OPENMP) && !defined(__clang__) && !defined(__NVCOMPILER) && !defined(__INTEL_COMPILER)
#define FERRY_SIMD_ _Pragma("omp simd")
#else
#define FERRY_SIMD_
#endif

/* A kernel with views or deposits gets a second loop, so that the first can take ferry_share_.is_plain as a
 * constant. Items that deposit may write the same element, so they cannot share a vector. */
#define FERRY_DEFINE_LOOP_(name, ...)                                                                        \
    FERRY_KERNEL_INLINE_ void ferry_item_##name##_(const ferry_arguments_##name##_ *ferry_own_,              \
                                                   bool ferry_is_plain_, const ferry_run_ *ferry_at_,        \
                                                   int64_t ferry_n_)                                         \
    {                                                                                                        \
        (void)ferry_is_plain_;                                                                               \
        FERRY_EACH_(FERRY_AS_LOCAL_, , __VA_ARGS__)                                                          \
        ferry_body_##name##_(ferry_at_->index[0], ferry_at_->index[1],                                       \
                             ferry_at_->index[2] + ferry_n_ FERRY_EACH_(FERRY_AS_ARGUMENT_, , __VA_ARGS__)); \
    }                                                                                                        \
    static void ferry_loop_##name##_(const void *ferry_given_, const ferry_share_ *ferry_part_)              \
    {                                                                                                        \
        const ferry_arguments_##name##_ ferry_own_ = *(const ferry_arguments_##name##_ *)ferry_given_;       \
        const bool ferry_has_lanes_ = FERRY_HAS_(FERRY_REDUCED_, __VA_ARGS__);                               \
        if (FERRY_HAS_(FERRY_VIEWED_ | FERRY_DEPOSITED_, __VA_ARGS__) && !ferry_part_->is_plain) {           \
            FERRY_LOOP_(name, false, )                                                                       \
        } else if (FERRY_HAS_(FERRY_DEPOSITED_, __VA_ARGS__)) {                                              \
            FERRY_LOOP_(name, true, )                                                                        \
        } else {                                                                                             \
            FERRY_LOOP_(name, true, FERRY_SIMD_)                                                             \
        }                                                                                                    \
    }
#define FERRY_LOOP_(name, is_plain, pragma)                                       \
    for (ferry_run_ ferry_next_ = ferry_part_->start;                             \
         ferry_next_run_(&ferry_next_, ferry_part_, ferry_has_lanes_);) {         \
        const ferry_run_ ferry_at_ = ferry_next_;                                 \
        pragma for (int64_t ferry_n_ = 0; ferry_n_ < ferry_at_.count; ferry_n_++) \
            ferry_item_##name##_(&ferry_own_, is_plain, &ferry_at_, ferry_n_);    \
    }

#define FERRY_AS_LOCAL_(k, kind, passing, dtype, type, given, name, detail) kind##LOCAL_(type, name, detail)
#define FERRY_AS_ARGUMENT_(k, kind, passing, dtype, type, given, name, detail) , kind##ARGUMENT_(name)

/* What an item does before it calls the body. */
#define FERRY_PACKED_LOCAL_(type, name, detail)
#define FERRY_COPIED_LOCAL_(type, name, detail)
#define FERRY_LOADED_LOCAL_(type, name, detail)
#define FERRY_VIEWED_LOCAL_(type, name, axes) FERRY_VIEW(type, axes) FERRY_WITH_LAYOUT_(name, axes)
#define FERRY_DEPOSITED_LOCAL_(type, name, axes) FERRY_TARGET(type, axes) FERRY_WITH_LAYOUT_(name, axes)
#define FERRY_WITH_LAYOUT_(name, axes)            \
    ferry_local_##name = ferry_own_->name;        \
    if (ferry_is_plain_) {                        \
        ferry_local_##name.access_.check = NULL;  \
        ferry_local_##name.access_.adding = 0;    \
        ferry_local_##name.strides[(axes)-1] = 1; \
    }
#define FERRY_REDUCED_LOCAL_(type, name, reduction)                         \
    FERRY_REDUCER(type) ferry_local_##name = ferry_own_->name;              \
    ferry_local_##name.total_ += ferry_at_->item % FERRY_LANES_ + ferry_n_; \
    ferry_local_##name.where_ += ferry_at_->item % FERRY_LANES_ + ferry_n_; \
    ferry_local_##name.item_ = ferry_at_->item + ferry_n_;                  \
    ferry_local_##name.reduction_ = reduction;

#define FERRY_PACKED_ARGUMENT_(name) ferry_own_->name
#define FERRY_COPIED_ARGUMENT_(name) ferry_own_->name
#define FERRY_LOADED_ARGUMENT_(name) ferry_own_->name.value
#define FERRY_VIEWED_ARGUMENT_(name) ferry_local_##name
#define FERRY_REDUCED_ARGUMENT_(name) ferry_local_##name
#define FERRY_DEPOSITED_ARGUMENT_(name) ferry_local_##name

#endif
