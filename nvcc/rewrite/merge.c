/* Pairing the declarations of the host's and the device's pass, scope by scope, and choosing from each pair.
 */
#include "rewrite/merge.h"

#include "base/hash_map.h"
#include "rewrite/declaration.h"

typedef struct entry {
    declaration is;
    const token_list *tokens;
    struct entry *twin;        /* in the other pass */
    struct entry *next_of_key; /* the next of the host's with the same name and file */
    bool is_written;
} entry;

typedef LIST(entry) entry_list;

typedef struct {
    token_list *out;
    const token_list *host, *device;
    int depth;
    bool failed;
} merger;

static void copy(merger *to, const token_list *from, size_t first, size_t end, bool is_host_only)
{
    for (size_t i = first; i < end; i++) {
        token added = from->items[i];
        added.is_host_only = is_host_only;
        added.blanks += i == first;
        to->failed |= !LIST_ADD(to->out, added);
    }
}

/* Add a token at the place of the latest one. */
static void add_spelling(merger *to, const char *spelling)
{
    token added = *token_at(to->out, to->out->count - 1);
    added.start = spelling;
    added.length = strlen(spelling);
    added.kind = TOKEN_PUNCTUATOR;
    added.blanks = 1;
    to->failed |= !LIST_ADD(to->out, added);
}

static bool are_same(const merger *in, size_t host, size_t host_end, size_t device, size_t device_end)
{
    if (host_end - host != device_end - device)
        return false;
    while (host < host_end && tokens_are_equal(&in->host->items[host], &in->device->items[device]))
        host++, device++;
    return host == host_end;
}

static bool are_same_groups(const merger *in, size_t host, size_t device)
{
    return are_same(in, host, skip_group(in->host, host), device, skip_group(in->device, device));
}

static bool runs_on_device(unsigned spaces)
{
    return spaces & (SPACE_DEVICE | SPACE_GLOBAL);
}

static bool runs_on_host(unsigned spaces)
{
    return !runs_on_device(spaces) || (spaces & SPACE_HOST);
}

static void add_device_body(merger *to, const declaration *host, const declaration *device)
{
    bool needs_both = (runs_on_host(host->spaces) || runs_on_host(device->spaces)) &&
                      !are_same_groups(to, host->body, device->body);
    if (needs_both) {
        add_spelling(to, "{");
        add_spelling(to, "if (::ferry_cuda_::runs_on_device())");
    }
    copy(to, to->device, device->body, skip_group(to->device, device->body), false);
    if (needs_both) {
        add_spelling(to, "else");
        copy(to, to->host, host->body, skip_group(to->host, host->body), true);
        add_spelling(to, "}");
    }
}

/* A host function is the host's, but for the device lambdas in it. */
static void add_host_function(merger *to, const declaration *host, const declaration *device)
{
    size_t copied = host->first, other = device->first;
    for (size_t i = host->first; i < host->end; i++) {
        const token *word = &to->host->items[i];
        if (i < copied || !runs_on_device(space_of(word)))
            continue;
        size_t twin = other;
        while (twin < device->end && !(tokens_are_equal(word, &to->device->items[twin]) &&
                                       word->line == to->device->items[twin].line))
            twin++;
        if (twin == device->end)
            continue;
        declaration lambda = function_marked_at(to->host, i),
                    twin_lambda = function_marked_at(to->device, twin);
        if (lambda.body >= host->end || twin_lambda.body == NO_TOKEN)
            continue;
        lambda.spaces |= space_of(token_at(to->host, i - 1));
        copy(to, to->host, copied, lambda.body, false);
        add_device_body(to, &lambda, &twin_lambda);
        copied = skip_group(to->host, lambda.body);
        other = twin_lambda.end;
    }
    copy(to, to->host, copied, host->end, false);
}

static void merge_scope(merger *to, size_t host, size_t host_end, size_t device, size_t device_end);

// NOLINTNEXTLINE(misc-no-recursion): as deep as scopes nest, up to MAX_SCOPE_DEPTH
static void add_pair(merger *to, const declaration *host, const declaration *device)
{
    if (host->body == NO_TOKEN || device->body == NO_TOKEN || to->depth == MAX_SCOPE_DEPTH ||
        are_same(to, host->first, host->end, device->first, device->end)) {
        copy(to, to->device, device->first, device->end, false);
    } else if (device->kind != DECLARES_FUNCTION) {
        size_t close = to->device->items[device->body].partner;
        copy(to, to->device, device->first, device->body + 1, false);
        to->depth++;
        merge_scope(to, host->body + 1, to->host->items[host->body].partner, device->body + 1, close);
        to->depth--;
        copy(to, to->device, close, device->end, false);
    } else if (runs_on_device(device->spaces)) {
        copy(to, to->device, device->first, device->body, false);
        add_device_body(to, host, device);
    } else {
        add_host_function(to, host, device);
    }
}

static const token *name_of(const entry *which)
{
    return token_at(which->tokens, which->is.name);
}

static const token *first_of(const entry *which)
{
    return &which->tokens->items[which->is.first];
}

static uint64_t hash_of(const entry *which)
{
    uint64_t hash = hash_mix(which->is.kind, (uintptr_t)first_of(which)->file);
    for (size_t i = 0; i < name_of(which)->length; i++)
        hash = hash_mix(hash, (unsigned char)name_of(which)->start[i]);
    return hash;
}

static bool has_same_key(const void *item, const void *key)
{
    const entry *a = *(entry *const *)item, *b = key;
    return a->is.kind == b->is.kind && first_of(a)->file == first_of(b)->file &&
           tokens_are_equal(name_of(a), name_of(b));
}

/* On different lines, two declarations are twins if they are the two branches of an #if that define one
 * thing. */
static bool are_twins(const merger *in, const entry *host, const entry *device, bool by_line)
{
    if (by_line)
        return first_of(host)->line == first_of(device)->line;
    return host->is.name != NO_TOKEN && host->is.kind != DECLARES_NAMESPACE &&
           (host->is.kind != DECLARES_FUNCTION ||
            are_same_groups(in, host->is.parameters, device->is.parameters));
}

static void find_twins(merger *in, entry_list *host, entry_list *device)
{
    HASH_MAP(entry *) by_key = {0};
    for (size_t i = host->count; i-- > 0 && !in->failed;) {
        entry *each = &host->items[i], **first = HASH_MAP_FIND(&by_key, hash_of(each), has_same_key, each);
        in->failed |= !first && !(first = HASH_MAP_ADD(&by_key, hash_of(each), 0));
        if (first) {
            each->next_of_key = *first;
            *first = each;
        }
    }
    for (int by_line = 1; by_line >= 0; by_line--)
        for (entry *each = device->items; each < LIST_END(device); each++) {
            entry **first = each->twin ? NULL : HASH_MAP_FIND(&by_key, hash_of(each), has_same_key, each);
            while (first && (*first)->twin && (*first)->next_of_key)
                *first = (*first)->next_of_key;
            for (entry *other = first ? *first : NULL; other && !each->twin; other = other->next_of_key)
                if (!other->twin && are_twins(in, other, each, by_line)) {
                    other->twin = each;
                    each->twin = other;
                }
        }
    hash_map_free(&by_key);
}

static entry_list list_scope(merger *in, const token_list *tokens, size_t first, size_t end)
{
    entry_list found = {0};
    while (first < end && !in->failed) {
        entry added = {.is = declaration_at(tokens, first, end), .tokens = tokens};
        in->failed |= !LIST_ADD(&found, added);
        first = added.is.end;
    }
    return found;
}

/* Each pair is written once, where either pass first has it. A device function that only the host's pass has
 * is left out, as nvcc would never call it. */
// NOLINTNEXTLINE(misc-no-recursion): see add_pair
static void merge_scope(merger *to, size_t host, size_t host_end, size_t device, size_t device_end)
{
    entry_list hosts = list_scope(to, to->host, host, host_end),
               devices = list_scope(to, to->device, device, device_end);
    find_twins(to, &hosts, &devices);
    for (size_t h = 0, d = 0; h < hosts.count || d < devices.count;) {
        if (d < devices.count && (!devices.items[d].twin || devices.items[d].is_written)) {
            const entry *own = &devices.items[d++];
            if (!own->twin)
                copy(to, to->device, own->is.first, own->is.end, false);
            continue;
        }
        const entry *own = &hosts.items[h++];
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an unwritten twin is still to come
        if (own->twin) {
            own->twin->is_written = true;
            add_pair(to, &own->is, &own->twin->is);
        } else if (own->is.kind != DECLARES_FUNCTION || runs_on_host(own->is.spaces)) {
            copy(to, to->host, own->is.first, own->is.end, true);
        }
    }
    free(hosts.items);
    free(devices.items);
}

ferry_status passes_merge(token_list *out, const token_list *host, const token_list *device)
{
    merger to = {.out = out, .host = host, .device = device};
    if (are_same(&to, 0, host->count, 0, device->count))
        copy(&to, device, 0, device->count, false);
    else
        merge_scope(&to, 0, host->count, 0, device->count);
    REQUIRE_MEMORY(!to.failed);
    return tokens_match_brackets(out);
}
