/* Kokkos's regions, kernels and deep copies as regions with the tags "kokkos", "kokkos.kernel" and
 * "kokkos.copy". A reduction or a scan has "kokkos.kernel.reduce". */
#include "profile/observe/inject_interface.h"

#include "base/notes.h"
#include "base/short_name.h"
#include "profile/callsite/demangle.h"
#include "profile/ledger/state.h"
#include "profile/observe/activity_log.h"
#include "profile/observe/observer.h"
#include "profile/region/registry.h"

#include <ferry/region.h>

enum { MAX_OPEN = 64 }; /* deeper ones are only counted */

static _Thread_local struct {
    size_t count;
    struct {
        ferry_region region;
        const char *outer_label;
    } * items; /* on the heap while any is open, since thread-local storage is scarce under dlopen */
} open;

static void begin(const char *name, const char *tag, bool labels_kernels)
{
    char cut[MAX_NAME_BYTES + 1];
    (void)snprintf(cut, sizeof cut, "%s", name && *name ? name : "(unnamed)");
    if (open.count == 0)
        open.items = malloc(MAX_OPEN * sizeof *open.items);
    if (open.count++ >= MAX_OPEN || !open.items)
        return;
    ferry_region region = ferry_region_register_at((ferry_site){0}, cut, tag);
    open.items[open.count - 1].region = region;
    open.items[open.count - 1].outer_label =
        observer_label_kernels(labels_kernels && region ? region_describe(region)->name : NULL);
    ferry_region_begin(region);
}

void kokkos_begin_region(const char *name)
{
    begin(name, "kokkos", false);
}

/* A kernel without a label comes with the name of its functor's type, which older versions leave mangled. */
static const char *shortened(const char *name)
{
    enum { LONGEST_LABEL = 64 };
    const char *type = strlen(name) > LONGEST_LABEL && strchr(name, '<') ? name : demangled_type(name);
    if (!type)
        return string_intern(name);
    short_label own = short_name(type);
    char *wrapper = strchr(type, '<') ? strstr(own.string, " [") : NULL; /* Kokkos's or nvcc's */
    if (wrapper)
        *wrapper = '\0';
    return string_intern(own.string);
}

void kokkos_begin_kernel(const char *name, bool reduces)
{
    enum { REMEMBERED = 1021 };
    static struct {
        uint64_t hash;
        const char *name;
    } known[REMEMBERED]; /* under observe_lock */
    if (name) {
        uint64_t hash = hash_string(0, name);
        LOCKED(&observe_lock);
        if (!known[hash % REMEMBERED].name || known[hash % REMEMBERED].hash != hash) {
            known[hash % REMEMBERED].hash = hash;
            known[hash % REMEMBERED].name = shortened(name);
        }
        name = known[hash % REMEMBERED].name;
    }
    begin(name, reduces ? "kokkos.kernel.reduce" : "kokkos.kernel", true);
}

void kokkos_begin_copy(const char *to, const char *from)
{
    char name[512];
    (void)snprintf(name, sizeof name, "deep_copy(%.200s, %.200s)", to && *to ? to : "?",
                   from && *from ? from : "?");
    begin(name, "kokkos.copy", true);
}

void kokkos_end(void)
{
    if (open.count == 0 || --open.count >= MAX_OPEN || !open.items)
        return;
    (void)observer_label_kernels(open.items[open.count].outer_label);
    (void)ferry_region_end(open.items[open.count].region);
    if (open.count == 0)
        free(open.items);
}

void kokkos_finish(void)
{
    if (!ledger_saw_device())
        note_add("Kokkos ran on the host, where a copy to a mirror has no direction, so its copies are in no "
                 "ledger.");
}
