/* What rewritten device code calls so that a warp's lanes, which run one at a time, act as if in lockstep.
 * rewrite/lockstep.c explains where the calls go. All of them may stand in a constexpr function.
 *
 * A thread's position is a chain, from its statement out through the loops and calls that it is in. Only the
 * innermost link changes, and that is in ferry_cuda_this_thread_. A call or a loop puts it on the stack as it
 * begins, and nothing but the runtime reads it there. So one in which no thread stops costs nothing once it
 * is inlined. Lanes are nearly always together, which a hash of the chain tells at once. */
#ifndef FERRY_CUDA_LOCKSTEP_H
#define FERRY_CUDA_LOCKSTEP_H
#pragma GCC system_header

#include "waits.h"

#include <type_traits>

#define FERRY_CUDA_AT_RUN_TIME_(...) (__builtin_is_constant_evaluated() ? 0 : ((__VA_ARGS__), 0))

namespace ferry_cuda_
{

/* A loop that polls is taken to be spinning once it has run for long. A poll takes a GPU about POLL_NS. */
enum : unsigned {
    SPINS_BEFORE_YIELDING = 1024,
    SPINS_PER_TURN = 16,
    POLL_NS = 250,
    LONGEST_SLEEP_NS = 1000000
};

inline void sleep(unsigned ns)
{
    spin(POLL_NS + (ns < LONGEST_SLEEP_NS ? ns : LONGEST_SLEEP_NS));
}

FERRY_CUDA_INLINE_ void count_spin(uint32_t spins)
{
    if (__builtin_expect(spins >= SPINS_BEFORE_YIELDING && spins % SPINS_PER_TURN == 0, 0))
        spin(SPINS_PER_TURN * POLL_NS);
}

enum : uint64_t { ONE_ITERATION = uint64_t(1) << 32 };

struct call_record {
    saved_position caller;
    uint64_t accesses_at_return;
};

/** What a call keeps to itself. Its links are apart from it, since the runtime gets their addresses. */
template <int Loops> struct frame {
    call_record call;
    ferry_cuda_position_ *links; /* these three are of the call, and of each loop that the thread is in */
    uint64_t hashes[Loops + 1];
    uint64_t iterations[Loops + 1]; /* in the upper half */
    uint32_t jumps;
};

template <int Loops>
FERRY_CUDA_INLINE_ constexpr int enter(frame<Loops> &own, ferry_cuda_position_ *links,
                                       uint64_t accesses_at_return)
{
    return FERRY_CUDA_AT_RUN_TIME_(own.call = {here(), accesses_at_return}, own.links = links,
                                   own.hashes[0] = save_position(links[0]), move_to(links, 0, own.hashes[0]));
}

/* A caller that is at a statement moves on a little, so that its next call there comes after this one. */
FERRY_CUDA_INLINE_ void leave(const call_record &own)
{
    move_to(own.caller.outer, own.caller.step + (uint32_t(own.caller.step) != 0), own.caller.outer_hash);
    ferry_cuda_this_thread_.accesses |= own.accesses_at_return;
}

/** The thread is at a statement inside `loops` loops. Places are numbered in the order of the program. */
template <int Loops> FERRY_CUDA_INLINE_ constexpr int at(frame<Loops> &own, int loops, uint32_t place)
{
    return FERRY_CUDA_AT_RUN_TIME_(
        move_to(own.links + loops, own.iterations[loops] | place, own.hashes[loops]));
}

/** It is at a part of that statement. */
FERRY_CUDA_INLINE_ constexpr int at_part(uint32_t place)
{
    return FERRY_CUDA_AT_RUN_TIME_(ferry_cuda_this_thread_.step =
                                       (ferry_cuda_this_thread_.step & ~(ONE_ITERATION - 1)) | place);
}

template <int Loops> FERRY_CUDA_INLINE_ constexpr int begin_loop(frame<Loops> &own, int loops, uint32_t place)
{
    return FERRY_CUDA_AT_RUN_TIME_(at(own, loops, place),
                                   own.hashes[loops + 1] = save_position(own.links[loops + 1]),
                                   own.iterations[loops + 1] = 0);
}

/** The thread has come past these accesses, whether it made them or not. Each is a bit. */
FERRY_CUDA_INLINE_ constexpr int pass(uint64_t accesses)
{
    return FERRY_CUDA_AT_RUN_TIME_(ferry_cuda_this_thread_.accesses |= accesses);
}

/** An iteration begins. The one before may have left out the `skippable` accesses by `continue`. */
template <int Loops>
FERRY_CUDA_INLINE_ constexpr int iterate(frame<Loops> &own, int loops, bool may_spin, uint64_t skippable)
{
    return FERRY_CUDA_AT_RUN_TIME_(pass(own.iterations[loops + 1] ? skippable : 0),
                                   own.iterations[loops + 1] += ONE_ITERATION, at(own, loops + 1, 0),
                                   may_spin ? count_spin(own.iterations[loops + 1] / ONE_ITERATION) : void());
}

/** A loop of `goto` counts no iterations, so its lanes wait for each other at the end of each. */
template <int Loops> FERRY_CUDA_INLINE_ constexpr int jump_back(frame<Loops> &own, bool may_spin)
{
    return FERRY_CUDA_AT_RUN_TIME_(lockstep(), may_spin ? count_spin(++own.jumps) : void());
}

/** Other lanes must first make those of the `conflicting` accesses that this one has passed. */
FERRY_CUDA_INLINE_ constexpr int access(uint64_t accesses, uint64_t conflicting)
{
    return FERRY_CUDA_AT_RUN_TIME_(ferry_cuda_this_thread_.accesses & conflicting ? call_lockstep() : void(),
                                   pass(accesses));
}

/** A loop that may take a lock begins. Lanes that leave it are in turn, so each one's stores count. */
FERRY_CUDA_INLINE_ constexpr int begin_polling()
{
    return FERRY_CUDA_AT_RUN_TIME_(ferry_cuda_this_block_.stores = 0, ferry_cuda_this_block_.polls = true);
}

template <class T, class Plain = typename std::remove_volatile<T>::type>
using is_one_store = std::integral_constant<bool, sizeof(T) <= FERRY_CUDA_WIDEST_STORE_ &&
                                                      std::is_trivially_copy_assignable<Plain>::value>;

FERRY_CUDA_INLINE_ uint64_t hash_of_site(uint32_t site)
{
    return hash_with_step(hash_with_step(ferry_cuda_this_thread_.outer_hash, ferry_cuda_this_thread_.step),
                          site);
}

/** `lowest_lane(site, target) = value` keeps the lowest lane's value, where lanes have the same target. */
template <class T> FERRY_CUDA_INLINE_ constexpr T &lowest_lane(uint32_t site, T &target)
{
    return __builtin_is_constant_evaluated() || !is_one_store<T>::value
               ? target
               : *(T *)ferry_cuda_store_target_((void *)__builtin_addressof(target), sizeof target,
                                                alignof(T), hash_of_site(site));
}

/** A proxy stores by itself. */
template <class T, class = typename std::enable_if<!std::is_reference<T>::value>::type>
FERRY_CUDA_INLINE_ constexpr T &&lowest_lane(uint32_t, T &&proxy)
{
    return static_cast<T &&>(proxy);
}

template <class T> struct is_record : std::integral_constant<bool, __is_class(T) || __is_union(T)> {
};

/** In `target += before_store{...} = value`, all lanes compute their values before any stores its own. */
struct before_store {
    uint32_t place;
    uint64_t accesses;
    bool loads_upwards; /* no higher lane loads what this one stores, as in a reduction */
    union {
        char unset; /* so that the copy is not cleared for each store */
        alignas(32) char copy[128];
    };

    FERRY_CUDA_INLINE_ constexpr int wait() const
    {
        return FERRY_CUDA_AT_RUN_TIME_(
            at_part(place), loads_upwards && ferry_cuda_lower_lanes_are_done_() ? void() : lockstep(),
            pass(accesses));
    }
    template <class T>
    constexpr typename std::enable_if<!is_record<T>::value, T>::type operator=(T value) const
    {
        return wait(), value;
    }
    /* An object is copied only if the program cannot tell, and keeps its qualifiers for the operator it goes
     * to. */
    template <class T, class Plain = typename std::decay<T>::type>
    typename std::enable_if<is_record<Plain>::value, T &&>::type operator=(T &&value)
    {
        const volatile void *held = __builtin_addressof(value);
        if (std::is_trivially_copy_constructible<Plain>::value && sizeof value <= sizeof copy &&
            alignof(Plain) <= alignof(before_store))
            held = __builtin_memcpy(copy, (const void *)held, sizeof value);
        wait();
        return static_cast<T &&>(*(Plain *)held);
    }
};

} // namespace ferry_cuda_

/** A frame's cleanup. A destructor would bar the frame from constexpr functions. */
FERRY_CUDA_INLINE_ constexpr int ferry_cuda_leave_(void *frame)
{
    return FERRY_CUDA_AT_RUN_TIME_(ferry_cuda_::leave(*(ferry_cuda_::call_record *)frame));
}

#endif
