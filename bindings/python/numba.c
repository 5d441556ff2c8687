/* Regions for code that Numba compiles. Numba's cache keeps the numbers that a function was compiled with,
 * and a ferry_region differs from one process to the next. So such code holds a negative key, which
 * ferry/numba.py derives from the region's name, and this table gives the region for it. */
#include "module.h"

enum { SLOTS = 1 << 15 };

/* Open addressing; a key of 0 is a free slot. It is written under the GIL, and read without. */
static struct {
    int32_t key;
    ferry_region region;
} table[SLOTS];

/* The key's slot, or else the free one where it would go. */
static inline size_t slot_of(int32_t key)
{
    for (size_t slot = (uint32_t)key % SLOTS;; slot = (slot + 1) % SLOTS) {
        int32_t found = __atomic_load_n(&table[slot].key, __ATOMIC_ACQUIRE);
        if (__builtin_expect(found == key, 1) || found == 0)
            return slot;
    }
}

/* ferry/numba.py links these two by name. */
FERRY_API void ferry_python_push(int32_t key);
FERRY_API void ferry_python_pop(void);

void ferry_python_push(int32_t key)
{
    ferry_region_begin(key < 0 ? table[slot_of(key)].region : key);
}

void ferry_python_pop(void)
{
    (void)ferry_region_pop();
}

/* set_key(key, region's handle) */
FUNCTION(set_key)
{
    static int count;
    int key, region;
    PARSE("ii", &key, &region);
    size_t slot = slot_of(key);
    if (table[slot].key == key && table[slot].region == region)
        Py_RETURN_NONE;
    if (table[slot].key == key)
        return PyErr_Format(PyExc_ValueError, "another region's name has the same checksum: rename this one");
    if (count == SLOTS - 1)
        return PyErr_Format(PyExc_ValueError, "Numba's code can have at most %d regions", count);
    count++;
    table[slot].region = region;
    __atomic_store_n(&table[slot].key, key, __ATOMIC_RELEASE);
    Py_RETURN_NONE;
}

/* push(a key or a region's handle) */
FUNCTION(push)
{
    int key;
    PARSE("i", &key);
    ferry_python_push(key);
    Py_RETURN_NONE;
}

PyMethodDef numba_methods[] = {METHOD(set_key), METHOD(push), {0}};
