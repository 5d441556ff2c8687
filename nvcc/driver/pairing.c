/* A kernel or a variable has the same mangled name in both passes, but for the numbers of lambdas among its
 * template arguments: a lambda that only one pass has moves the numbers of those after it. So the key of a
 * symbol is its name without those numbers, and symbols with equal keys pair in the order of their numbers.
 */
#include "driver/pairing.h"

#include "base/site.h"

typedef struct {
    const symbol *symbol;
    const char *key, *numbers; /* interned */
} keyed_symbol;

typedef LIST(keyed_symbol) keyed_symbols;

static const char digits[] = "0123456789";

/* A lambda is mangled as `Ul`, its parameters, `E`, a number that the first lacks, and `_`. Whatever else
 * looks so loses its number in both passes alike. */
static bool add_keyed(keyed_symbols *list, const symbol *which)
{
    SCOPED_TEXT(key);
    SCOPED_TEXT(numbers);
    for (const char *next = which->name; *next; next++) {
        text_add_bytes(&key, next, 1);
        int length = *next == 'E' ? (int)strspn(next + 1, digits) : 0;
        if (*next == 'E' && next[1 + length] == '_') {
            text_add(&numbers, "%10.*s", length, next + 1);
            next += length;
        }
    }
    return !key.failed && !numbers.failed &&
           LIST_ADD(list, (keyed_symbol){.symbol = which,
                                         .key = string_intern(text_string(&key)),
                                         .numbers = string_intern(text_string(&numbers))});
}

static int compare_keyed(const void *first, const void *second)
{
    const keyed_symbol *a = first, *b = second;
    return a->key == b->key ? strcmp(a->numbers, b->numbers) : strcmp(a->key, b->key);
}

/* The defined variables, and with `has_functions` the functions too, in order. */
static ferry_status list_keyed(keyed_symbols *out, const object_file *object, bool has_functions)
{
    for (const symbol *each = object->symbols.items; each < LIST_END(&object->symbols); each++)
        if (each->section && (each->type == STT_OBJECT || (has_functions && each->type == STT_FUNC)))
            REQUIRE_MEMORY(add_keyed(out, each));
    LIST_SORT(out, compare_keyed);
    return FERRY_OK;
}

static size_t first_with_key(const keyed_symbols *list, const char *key)
{
    return PARTITION_POINT(i, 0, list->count, strcmp(list->items[i].key, key) < 0);
}

static size_t count_with_key(const keyed_symbols *list, const char *key)
{
    return PARTITION_POINT(i, 0, list->count, strcmp(list->items[i].key, key) <= 0) -
           first_with_key(list, key);
}

/* The other pass's symbol for an item of `own`. NULL if it has none, or if the order cannot tell which. */
static const symbol *twin_of(const keyed_symbol *item, const keyed_symbols *own, const keyed_symbols *other)
{
    if (count_with_key(own, item->key) != count_with_key(other, item->key))
        return NULL;
    size_t rank = (size_t)(item - own->items) - first_with_key(own, item->key);
    return other->items[first_with_key(other, item->key) + rank].symbol;
}

static ferry_status find_named(const symbol **out, const keyed_symbols *list, const char *name)
{
    SCOPED(list_free) keyed_symbols wanted = {0};
    REQUIRE_MEMORY(add_keyed(&wanted, &(symbol){.name = name}));
    const keyed_symbol *found = bsearch(wanted.items, list->items, list->count, sizeof *found, compare_keyed);
    *out = found ? found->symbol : NULL;
    return FERRY_OK;
}

/* A function's static variable is mangled as `_ZZ`, the function, `E`, and the variable's length and name. */
#define DEFINITION_SUFFIX "E18" KERNEL_DEFINITION
_Static_assert(sizeof KERNEL_DEFINITION - 1 == 18, "the suffix has the name's length");

bool is_kernel_definition(const char *name)
{
    size_t length = strlen(name), suffix = strlen(DEFINITION_SUFFIX);
    return starts_with(name, "_ZZ") && length > suffix &&
           strcmp(name + length - suffix, DEFINITION_SUFFIX) == 0;
}

static ferry_status find_stub(kernel_pair *kernel, const keyed_symbols *host)
{
    const char *function = kernel->host->name + strlen("_ZZ");
    SCOPED_TEXT(name);
    text_add(&name, "_Z%.*s", (int)(strlen(function) - strlen(DEFINITION_SUFFIX)), function);
    TRY(find_named(&kernel->stub, host, text_string(&name)));
    if (kernel->stub)
        return FERRY_OK;
    const char *in_c_linkage = text_string(&name) + strlen("_Z");
    return find_named(&kernel->stub, host, in_c_linkage + strspn(in_c_linkage, digits));
}

/* __shared__ variables are thread-local. So are the guards of their constructors, and what our headers keep
 * for the running thread. */
bool is_static_shared_memory(const symbol *which)
{
    return which->type == STT_TLS && which->section && !starts_with(which->name, "_ZGV") &&
           !starts_with(which->name, "__tls_guard") && !strstr(which->name, DYNAMIC_SHARED_TAG) &&
           !strstr(which->name, "ferry_cuda_this_thread_");
}

static ferry_status measure_shared_memory(kernel_pair *kernel, const object_file *device)
{
    SCOPED(reached_free) reached_set used = {0};
    TRY(reached_add(&used, device, kernel->device));
    for (const symbol *each = device->symbols.items; each < LIST_END(&device->symbols); each++)
        if (is_static_shared_memory(each) && is_reached(&used, device, each))
            kernel->static_shared_bytes += each->bytes;
    return FERRY_OK;
}

/* The name of a variable in a namespace or a class, as in `a::b::x`, without template arguments. Empty for
 * what the compiler makes, and for a function's static variable. */
static void add_qualified_name(text *out, const char *mangled)
{
    if (!starts_with(mangled, "_Z")) {
        text_add(out, "%s", mangled);
        return;
    }
    for (const char *next = mangled + strlen("_Z");;) {
        next += strspn(next, "NL");
        char *name;
        size_t length = strtoul(next, &name, 10);
        if (name == next || length > strlen(name))
            return;
        if (!starts_with(name, "_GLOBAL__N"))
            text_add(out, "%s%.*s", out->bytes.count ? "::" : "", (int)length, name);
        next = name + length;
    }
}

static const char *last_part(const char *qualified)
{
    const char *colon = strrchr(qualified, ':');
    return colon ? colon + 1 : qualified;
}

static const device_variable *find_declared(const rewritten_source *source, const char *name)
{
    for (const device_variable *each = source->variables.items; each < LIST_END(&source->variables); each++)
        if (strcmp(each->name, name) == 0 ||
            (each->is_in_c_linkage && strcmp(last_part(each->name), name) == 0))
            return each;
    return NULL;
}

static ferry_status refuse_if_named_in_device_code(const rewritten_source *source, const char *name)
{
    for (const token *each = source->device_words.items; each < LIST_END(&source->device_words); each++)
        if (token_is(each, last_part(name)))
            return token_error(each,
                               "%s is a variable of the host, which device code cannot use. Declare it "
                               "__device__ or __constant__, or pass it to the kernel",
                               name);
    return FERRY_OK;
}

bool is_device_symbol(const symbol *which)
{
    bool is_library_class = starts_with(which->name, "_ZTVS") || starts_with(which->name, "_ZTVNS") ||
                            starts_with(which->name, "_ZTVN10__cxxabiv1");
    return which->binding != STB_LOCAL &&
           (which->visibility == STV_PROTECTED || (starts_with(which->name, "_ZTV") && !is_library_class));
}

typedef struct {
    paired_objects *out;
    const rewritten_source *source;
    keyed_symbols host, device;
    reached_set called; /* what is needed, less the virtual functions, which may be the host's */
} pairing;

static ferry_status add_needed(pairing *state, const symbol *on_device)
{
    TRY(reached_add(&state->called, &state->out->device, on_device));
    return reached_add(&state->out->needed, &state->out->device, on_device);
}

static ferry_status pair_kernels(pairing *state)
{
    paired_objects *out = state->out;
    for (const keyed_symbol *each = state->host.items; each < LIST_END(&state->host); each++) {
        if (!is_kernel_definition(each->symbol->name))
            continue;
        kernel_pair kernel = {.host = each->symbol, .device = twin_of(each, &state->host, &state->device)};
        TRY(find_stub(&kernel, &state->host));
        if (kernel.device) {
            TRY(measure_shared_memory(&kernel, &out->device));
            TRY(add_needed(state, kernel.device));
        }
        REQUIRE_MEMORY(LIST_ADD(&out->kernels, kernel));
    }
    return FERRY_OK;
}

static ferry_status pair_if_declared(pairing *state, const keyed_symbol *item)
{
    paired_objects *out = state->out;
    SCOPED_TEXT(name);
    add_qualified_name(&name, item->symbol->name);
    const device_variable *declared = find_declared(state->source, text_string(&name));
    if (!declared)
        return FERRY_OK;
    variable_pair pair = {.host = twin_of(item, &state->device, &state->host), .device = item->symbol};
    if (declared->is_hidden_from_host && !declared->is_managed)
        pair.host = NULL;
    variable_pairs *list = declared->is_managed && pair.host ? &out->shared_variables : &out->variables;
    REQUIRE_MEMORY(LIST_ADD(list, pair));
    return add_needed(state, item->symbol);
}

/* A function's static variable is the device's own. A variable of the host is an error in a kernel's own
 * text. Elsewhere it may be in code that never runs on the device, such as a virtual function of the host. */
static ferry_status pair_if_undeclared(pairing *state, const keyed_symbol *item)
{
    paired_objects *out = state->out;
    const symbol *variable = item->symbol;
    if (out->device.sections.items[variable->section].is_constant ||
        !is_reached(&out->needed, &out->device, variable))
        return FERRY_OK;
    if (starts_with(variable->name, "_ZZ") || starts_with(variable->name, "_ZGVZ")) {
        REQUIRE_MEMORY(LIST_ADD(&out->variables, (variable_pair){.device = variable}));
        return FERRY_OK;
    }
    SCOPED_TEXT(name);
    add_qualified_name(&name, variable->name);
    if (name.bytes.count == 0 || strchr(variable->name, '.') ||
        find_declared(state->source, text_string(&name)))
        return FERRY_OK;
    if (is_reached(&state->called, &out->device, variable))
        TRY(refuse_if_named_in_device_code(state->source, text_string(&name)));
    variable_pair pair = {.host = twin_of(item, &state->device, &state->host), .device = variable};
    if (pair.host && (pair.host->binding == STB_LOCAL || pair.host->binding == STB_GLOBAL))
        REQUIRE_MEMORY(LIST_ADD(&out->shared_variables, pair));
    return FERRY_OK;
}

static ferry_status pair_all(pairing *state, bool is_relocatable)
{
    paired_objects *out = state->out;
    TRY(list_keyed(&state->host, &out->host, true));
    TRY(list_keyed(&state->device, &out->device, false));
    TRY(pair_kernels(state));
    for (const symbol *each = out->device.symbols.items; each < LIST_END(&out->device.symbols); each++)
        if (is_relocatable && each->binding == STB_GLOBAL && is_device_symbol(each))
            TRY(add_needed(state, each));
    for (const keyed_symbol *each = state->device.items; each < LIST_END(&state->device); each++)
        TRY(pair_if_declared(state, each));
    for (const keyed_symbol *each = state->device.items; each < LIST_END(&state->device); each++)
        TRY(pair_if_undeclared(state, each));
    return FERRY_OK;
}

ferry_status objects_pair(paired_objects *out, const char *host, const char *device,
                          const rewritten_source *source, bool is_relocatable)
{
    TRY(object_open(&out->host, host));
    TRY(object_open(&out->device, device));
    pairing state = {.out = out, .source = source, .called.skips_virtual_functions = true};
    ferry_status status = pair_all(&state, is_relocatable);
    list_free(&state.host);
    list_free(&state.device);
    reached_free(&state.called);
    return status;
}

void paired_objects_free(paired_objects *gone)
{
    object_close(&gone->host);
    object_close(&gone->device);
    list_free(&gone->kernels);
    list_free(&gone->variables);
    list_free(&gone->shared_variables);
    reached_free(&gone->needed);
}
