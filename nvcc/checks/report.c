/* The lines and the wording that all reports of a kernel share. */
#include "checks/report.h"

mutex checks_lock = MUTEX_INITIALIZER;

static const ferry_site *find_line(const checker *in, const void *instruction, bool is_running)
{
    const char *inside_call = instruction ? (const char *)instruction - 1 : NULL;
    return simulator_line_at(inside_call, is_running && in->launch->threads);
}

const ferry_site *line_of_instruction(const checker *in, const void *instruction, bool is_running)
{
    const ferry_site *line = find_line(in, instruction, is_running);
    return line ? line : in->launch->site;
}

const ferry_site *line_of_site(const checker *in, access_site *site, bool is_running)
{
    if (!site->line) {
        const ferry_site *line = find_line(in, site->instruction, is_running);
        site->has_no_line = !line;
        site->line = line ? line : in->launch->site;
    }
    return site->line;
}

const char *verb_of(operation which)
{
    if (which == ATOMIC_LOAD || which >= ATOMIC_STORE)
        return "has an atomic access to";
    return is_load(which) ? "reads" : "writes";
}

void add_index(text *out, const char *noun, uint3 index, uint3 shape)
{
    if (shape.y == 1 && shape.z == 1)
        text_add(out, "%s %u", noun, index.x);
    else
        text_add(out, "%s (%u, %u, %u)", noun, index.x, index.y, index.z);
}

void add_allocation(text *out, const known_allocation *which)
{
    text_add(out, "the %s allocated", label_bytes(which->bytes).string);
    if (which->site)
        text_add(out, " at %s", label_site(which->site).string);
    else
        text_add(out, " by Ferry");
}

void add_running_thread(text *out, const checker *in)
{
    if (in->launch->serial || in->launch->is_of_library)
        return;
    add_index(out, ", in thread", threadIdx, in->launch->block);
    add_index(out, " of block", blockIdx, in->launch->grid);
}

static bool is_new(program_error_kind kind, const ferry_site *line, const ferry_site *other)
{
    static HASH_MAP(char) printed;
    uint64_t key = hash_mix(hash_mix(kind, (uintptr_t)line), (uintptr_t)other);
    LOCKED(&checks_lock);
    return !HASH_MAP_FIND_NUMBER(&printed, key) && HASH_MAP_ADD_NUMBER(&printed, key);
}

/* A program that runs with no report still learns of what makes its results wrong. */
void report_hazard(const checker *in, program_error_kind kind, const ferry_site *line,
                   const ferry_site *other, const text *what)
{
    const kernel_launch *launch = in->launch;
    if (!other && line != launch->site)
        other = launch->site;
    if (!is_new(kind, line, other))
        return;
    SCOPED_TEXT(message);
    if (line == launch->site) {
        text_add(&message, "%s: %s %s.", label_site(line).string, launch->name, text_string(what));
    } else {
        text_add(&message, "%s %s.", label_site(line).string, text_string(what));
        text_add(&message, " The kernel is %s, launched at %s.", launch->name,
                 label_site(launch->site).string);
    }
    if (!launch->has_report && !program_error_kinds[kind].may_be_harmless)
        print_message("%s", text_string(&message));
    program_error_report(kind, line, other, "%s", text_string(&message));
}
