/* When several lanes of a warp store to one address in one instruction, a GPU keeps the lowest lane's value.
 * In `count++` they have all loaded the same one, so the others' sums are lost too.
 *
 * A GPU stores 128 bytes at a time, so wider stores than of 4 bytes go by halves or quarters of the
 * warp, and the last of those stays.
 *
 * Here lanes run in turn, from the lowest, and stopping them at each store would be slow. So the stores since
 * the warp was last together are kept in a hash table. A lane that finds another's store to its address, from
 * the same position in the program, is given a stand-in, which has the value from before that store. */
#include "checks/checks.h"
#include "runtime/block.h"

/* A size that the compiler knows needs no call. */
static void copy_value(void *to, const void *from, size_t bytes)
{
    if (bytes == sizeof(uint32_t))
        memcpy(to, from, sizeof(uint32_t));
    else if (bytes == sizeof(uint64_t))
        memcpy(to, from, sizeof(uint64_t));
    else
        memcpy(to, from, bytes);
}

/* For a lane that comes after another. Memory that is neither shared nor global is each lane's own, on a
 * stack or the heap, where lanes that run in turn may get the same addresses. */
static void *choose_target(lane_stores *table, lane_store *earlier, uint16_t rank, size_t bytes, size_t width)
{
    enum { BYTES_AT_A_TIME = 128 };
    void *address = earlier->address;
    if (!ferry_cuda_is_shared_(address) && simulator_find_allocation(address).kind == MEMORY_PAGEABLE)
        return address;
    size_t lanes = BYTES_AT_A_TIME / width;
    void *target = table->stand_in;
    if (lanes < WARP_SIZE && rank / lanes != earlier->rank / lanes) {
        target = address;
        earlier->rank = rank;
    }
    if (running_checker)
        checker_note_joint_store(target, address, bytes);
    return memcpy(target, earlier->before, bytes);
}

void *ferry_cuda_store_target_(void *address, size_t bytes, size_t width, uint64_t position)
{
    lane_stores *table = block_stores(address);
    uint32_t *count = &ferry_cuda_this_block_.stores;
    if (!table)
        return address;
    uint16_t rank = (uint16_t)((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
    if (table->stores[0].rank / WARP_SIZE != rank / WARP_SIZE)
        *count = 0;
    uint16_t slot =
        (uint16_t)((position + (uintptr_t)address) * UINT64_C(0x9E3779B97F4A7C15) >> (64 - STORE_SLOT_BITS));
    for (; table->slots[slot] < *count && table->stores[table->slots[slot]].slot == slot;
         slot = (slot + 1) % STORE_SLOTS) {
        lane_store *earlier = &table->stores[table->slots[slot]];
        if (earlier->address != address || earlier->position != (uint32_t)position)
            continue;
        if (earlier->rank == rank)
            return address;
        return choose_target(table, earlier, rank, bytes, width);
    }
    if (*count == MAX_LANE_STORES)
        return address;
    lane_store *added = &table->stores[*count];
    table->slots[slot] = (uint16_t)(*count)++;
    *added = (lane_store){.address = address, .position = (uint32_t)position, .slot = slot, .rank = rank};
    copy_value(added->before, address, bytes);
    return address;
}
