/* Building a budget in memory: its sections, and the pools into which their lines add up. */
#include "profile/check/budget.h"

static uint64_t plus(uint64_t a, uint64_t b)
{
    return a > NO_LIMIT - b ? NO_LIMIT : a + b;
}

static uint64_t times(uint64_t a, uint64_t b)
{
    return b && a > NO_LIMIT / b ? NO_LIMIT : a * b;
}

traffic traffic_max(traffic a, traffic b)
{
    return (traffic){.count = max_of(a.count, b.count), .bytes = max_of(a.bytes, b.bytes)};
}

traffic traffic_minus(traffic a, traffic b)
{
    return (traffic){.count = a.count - b.count, .bytes = a.bytes - b.bytes};
}

traffic traffic_plus(traffic a, traffic b)
{
    return (traffic){.count = plus(a.count, b.count), .bytes = plus(a.bytes, b.bytes)};
}

traffic traffic_times(traffic a, uint64_t factor)
{
    return (traffic){.count = times(a.count, factor), .bytes = times(a.bytes, factor)};
}

static uint64_t share_of(uint64_t limit, double share)
{
    double part = (double)limit * share + 1e-6; /* 29% of 100 must not round down to 28 */
    return part < 0x1p63 ? (uint64_t)part : NO_LIMIT;
}

traffic with_tolerance(const budget_section *section, traffic limit)
{
    if (section->tolerance == 0)
        return limit;
    return traffic_plus(limit, (traffic){.count = share_of(limit.count, section->tolerance),
                                         .bytes = share_of(limit.bytes, section->tolerance)});
}

void budget_free(budget *limits)
{
    list_free(&limits->accepted);
    for (size_t i = 0; i < limits->sections.count; i++) {
        free(limits->sections.items[i]->allowances.items);
        free(limits->sections.items[i]->pools.items);
        free(limits->sections.items[i]->paths.items);
    }
    for (size_t i = 0; i < limits->paths.count; i++)
        free(limits->paths.items[i]);
    for (size_t i = 0; i < limits->lines.count; i++)
        free(limits->lines.items[i].text);
    free(limits->paths.items);
    free(limits->lines.items);
    hash_map_free(&limits->sections);
    *limits = (budget){0};
}

typedef struct {
    section_kind kind;
    const char *name;
} section_key;

static bool is_section(const void *item, const void *key)
{
    const budget_section *section = item;
    const section_key *wanted = key;
    return section->kind == wanted->kind && strcmp(section->name, wanted->name) == 0;
}

budget_section *budget_find(const budget *limits, section_kind kind, const char *name)
{
    section_key key = {.kind = kind, .name = name};
    return HASH_MAP_FIND(&limits->sections, hash_string(kind, name), is_section, &key);
}

ferry_status budget_add(budget_section **out, budget *limits, section_kind kind, const char *name)
{
    if ((*out = budget_find(limits, kind, name)))
        return FERRY_OK;
    *out = HASH_MAP_ADD(&limits->sections, hash_string(kind, name), strlen(name) + 1);
    REQUIRE_MEMORY(*out);
    **out =
        (budget_section){.kind = kind, .index = limits->sections.count - 1, .tolerance = limits->tolerance};
    stpcpy((*out)->name, name);
    return FERRY_OK;
}

ferry_status budget_add_loop(budget_section **out, budget *limits, const budget_section *outer)
{
    char number[24];
    (void)snprintf(number, sizeof number, "%zu", limits->sections.count);
    TRY(budget_add(out, limits, outer ? SECTION_INNER_LOOP : SECTION_LOOP, number));
    (*out)->outer = outer;
    limits->main_loop = limits->main_loop ? limits->main_loop : *out;
    return FERRY_OK;
}

bool budget_limits_loops(const budget *limits)
{
    return limits->main_loop || budget_find(limits, SECTION_OUTSIDE_LOOPS, "");
}

loop_options budget_loop_options(const budget *limits)
{
    loop_options options = loop_options_of_settings(limits->step);
    if (limits->warmup_steps && !setting_text(SETTING_WARMUP))
        options.warmup_steps = limits->warmup_steps;
    return options;
}

static bool same_selector(selector a, selector b)
{
    return a.kinds == b.kinds && a.reasons == b.reasons && a.each == b.each;
}

static ferry_status add_to_pool(budget_section *section, allowance line)
{
    while (line.pool < section->pools.count &&
           !same_selector(section->pools.items[line.pool].covers, line.covers))
        line.pool++;
    REQUIRE(line.pool < MAX_POOLS, "a section has at most %d allow lines that do not add up", MAX_POOLS);
    REQUIRE(section->allowances.count < MAX_ALLOWANCES, "a section has at most %d allow lines",
            MAX_ALLOWANCES);
    REQUIRE_MEMORY(line.pool < section->pools.count ||
                   LIST_ADD(&section->pools, (pool){.covers = line.covers}));
    REQUIRE_MEMORY(LIST_ADD(&section->allowances, line));
    pool *sum = &section->pools.items[line.pool];
    sum->spans_calls |= line.basis != PER_CALL;
    sum->is_unlimited |= line.limit.count == NO_LIMIT && line.limit.bytes == NO_LIMIT;
    if (line.basis == PER_CALL)
        sum->per_call = traffic_plus(sum->per_call, line.limit);
    return FERRY_OK;
}

ferry_status budget_allow(budget_section *section, allowance line)
{
    allowance wait = line;
    line.blocks = false;
    TRY(add_to_pool(section, line));
    if (!wait.blocks)
        return FERRY_OK;
    wait.blocks = wait.bytes_vary = false;
    wait.covers = (selector){.kinds = FERRY_WAIT, .reasons = line.covers.reasons, .each = NO_LIMIT};
    wait.limit.bytes = NO_LIMIT;
    return add_to_pool(section, wait);
}
