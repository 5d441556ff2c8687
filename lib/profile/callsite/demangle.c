/* Demangling through libstdc++, which loads on first use, with a cache of the results. */
#include "profile/callsite/demangle.h"

#include "base/hash_map.h"
#include "base/lock.h"
#include "base/module.h"

#include <string.h>

typedef struct {
    char *readable;
    char symbol[];
} name;

mutex demangle_lock = MUTEX_INITIALIZER;
static HASH_MAP(name) names;

static bool has_symbol(const void *item, const void *symbol)
{
    return strcmp(((const name *)item)->symbol, symbol) == 0;
}

static struct {
    char *(*demangle)(const char *symbol, char *buffer, size_t *length, int *status);
} abi;

static void find_demangler(void)
{
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY);
    (void)(library && FIND_SYMBOL(abi, library, "__cxa_", demangle));
}

static const char *demangle(const char *symbol)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_demangler);
    uint64_t hash = hash_string(0, symbol);
    LOCKED(&demangle_lock);
    name *known = HASH_MAP_FIND(&names, hash, has_symbol, symbol);
    if (!known) {
        known = abi.demangle ? HASH_MAP_ADD(&names, hash, strlen(symbol) + 1) : NULL;
        if (!known)
            return symbol;
        stpcpy(known->symbol, symbol);
        int status;
        known->readable = abi.demangle(symbol, NULL, NULL, &status);
    }
    return known->readable ? known->readable : symbol;
}

const char *demangled(const char *symbol)
{
    return strncmp(symbol, "_Z", 2) == 0 ? demangle(symbol) : symbol;
}

/* Any short word may be the name of a built-in type, so only those of classes and lambdas are tried. */
const char *demangled_type(const char *symbol)
{
    bool is_class = (*symbol >= '1' && *symbol <= '9') || *symbol == 'N' || *symbol == 'Z';
    const char *readable = is_class ? demangle(symbol) : symbol;
    return readable == symbol ? NULL : readable;
}
