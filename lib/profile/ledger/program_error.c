/* Keeping this process's errors for its report, and passing them through the journals to the run's checks. */
#include "profile/ledger/program_error.h"

#include "base/notes.h"
#include "profile/ledger/blind_spot.h"
#include "profile/ledger/check_journals.h"

#include <string.h>

const program_error_description program_error_kinds[PROGRAM_ERROR_KINDS] = {
    [PROGRAM_ERROR_RACE] = {.name = "race",
                            .title = "Host code races with a kernel or a copy",
                            .fix = "Call cudaStreamSynchronize or cudaEventSynchronize before the access. "
                                   "On a GPU the result depends on timing.",
                            .is_race = true},
    [PROGRAM_ERROR_STREAM_RACE] =
        {.name = "stream_race",
         .title = "A race between streams",
         .fix = "Use cudaEventRecord and cudaStreamWaitEvent, one stream for both, or an "
                "edge in their graph. On a GPU the result depends on timing.",
         .is_race = true},
    [PROGRAM_ERROR_MPI_RACE] =
        {.name = "mpi_race",
         .title = "MPI races with a kernel or a copy",
         .fix = "MPI knows no streams: call cudaStreamSynchronize before it, and MPI_Wait "
                "before the next work. On a GPU the result depends on timing.",
         .is_race = true},
    [PROGRAM_ERROR_LIFETIME_RACE] =
        {.name = "lifetime_race",
         .title = "A use races with a free or an allocation",
         .fix = "Order every use after the allocation and before the free. On a GPU this "
                "may be a use after free, of memory that has gone to another buffer.",
         .is_race = true},
    [PROGRAM_ERROR_UNCERTAIN_ORDER] = {.name = "uncertain_order",
                                       .title = "An order that CUDA does not promise",
                                       .fix = "Add that wait or event, unless you know that the order holds.",
                                       .may_be_harmless = true},
    [PROGRAM_ERROR_EARLY_UPLOAD] =
        {.name = "early_upload",
         .title = "An upload does not wait for a host function",
         .fix = "If the function writes the upload's source, use pinned memory: a GPU "
                "mostly uploads the old values, and sim the new ones.",
         .may_be_harmless = true},
    [PROGRAM_ERROR_FAILED_CALL] = {.name = "failed_call",
                                   .title = "CUDA refused work",
                                   .fix = "Correct the call, or skip it if it has nothing to do. The figures "
                                          "here are of a run without that work."},
    [PROGRAM_ERROR_STALE_MIRROR] = {.name = "stale_mirror",
                                    .title = "Host code uses a mirror without asking for it",
                                    .fix =
                                        "Call ferry_mirror_host first, with FERRY_READ_WRITE if it writes.",
                                    .is_race = true},
    [PROGRAM_ERROR_DEVICE_FAULT] = {.name = "device_fault",
                                    .title = "A device fault",
                                    .fix = "Find the access with compute-sanitizer, or on sim. The figures "
                                           "here are of the run until then."},
    [PROGRAM_ERROR_UNDEFINED] =
        {.name = "undefined",
         .title = "A kernel's result is undefined",
         .fix = "Correct that line. Until then, a GPU may compute other values than this run did."},
    [PROGRAM_ERROR_NO_PEER_ACCESS] = {.name = "no_peer_access",
                                      .title = "A kernel uses another device's memory",
                                      .fix = "Call cudaDeviceEnablePeerAccess first, or copy the data to the "
                                             "kernel's device. On a GPU the kernel faults."},
    [PROGRAM_ERROR_OUT_OF_BOUNDS] =
        {.name = "out_of_bounds",
         .title = "A kernel goes out of bounds",
         .fix = "Test the index before the access, or allocate more. A GPU may fault, or use other data."},
    [PROGRAM_ERROR_USE_AFTER_FREE] =
        {.name = "use_after_free",
         .title = "A kernel uses freed memory",
         .fix = "Free the memory after its last launch, or pass the pointer that replaced it."},
    [PROGRAM_ERROR_MISALIGNED] =
        {.name = "misaligned",
         .title = "A kernel uses a misaligned address",
         .fix = "Start at a multiple of the type's alignment, or use narrower loads and stores."},
    [PROGRAM_ERROR_HOST_POINTER] =
        {.name = "host_pointer",
         .title = "A kernel uses an address that is not the device's",
         .fix = "Copy the data to the device, or put it in pinned or managed memory. Most GPUs fault."},
    [PROGRAM_ERROR_UNWRITTEN] =
        {.name = "unwritten",
         .title = "A kernel reads memory that nothing has written",
         .fix = "Set it first, unless the value is thrown away. New memory need not hold zeros.",
         .may_be_harmless = true},
    [PROGRAM_ERROR_KERNEL_RACE] = {.name = "kernel_race",
                                   .title = "A kernel's threads race",
                                   .fix = "Put __syncthreads or __syncwarp between the accesses, or make "
                                          "both atomic. Between blocks, use two launches or two arrays.",
                                   .is_race = true},
    [PROGRAM_ERROR_BENIGN_RACE] =
        {.name = "benign_race",
         .title = "A kernel's threads race, perhaps harmlessly",
         .fix = "If the order matters, add a barrier, or __threadfence before the store that signals.",
         .may_be_harmless = true},
    [PROGRAM_ERROR_LOCKSTEP] = {.name = "lockstep",
                                .title = "A kernel relies on a warp's lockstep",
                                .fix = "Put __syncwarp between the accesses, or make them atomic. Since "
                                       "Volta, a warp's lanes need not run together.",
                                .may_be_harmless = true},
    [PROGRAM_ERROR_DIVERGENT_BARRIER] =
        {.name = "divergent_barrier",
         .title = "Only part of a warp reaches a barrier",
         .fix = "Move the barrier out of the branch, unless those threads are meant to have returned.",
         .may_be_harmless = true},
};

typedef struct {
    record_head head;
    program_error_kind kind;
    int line, other_line;
    char strings[]; /* the file and function, the other file and function or "", and the message */
} error_record;

static program_errors reported; /* under notes_lock */

static bool is_same_error(const program_error *a, const program_error *b)
{
    if (a->kind != b->kind)
        return false;
    if (a->site && b->site)
        return a->site == b->site && a->other_site == b->other_site;
    return a->kind == PROGRAM_ERROR_DEVICE_FAULT || strcmp(a->message, b->message) == 0;
}

program_error *program_errors_add(program_errors *list, const program_error *error)
{
    size_t of_its_kind = 0;
    for (program_error *known = list->items; known < LIST_END(list); known++) {
        if (is_same_error(known, error))
            return known;
        of_its_kind += known->kind == error->kind;
    }
    if (of_its_kind >= MAX_ERRORS_OF_A_KIND || !LIST_ADD(list, *error))
        return NULL;
    program_error *added = &list->items[list->count - 1];
    added->message = string_intern(error->message);
    return added;
}

static const char *function_of(const ferry_site *site)
{
    return site->function ? site->function : "";
}

static void write_record(journal *shared, const program_error *error)
{
    ferry_site other = error->other_site ? *error->other_site : (ferry_site){.file = ""};
    error_record fields = {.kind = error->kind, .line = error->site->line, .other_line = other.line};
    (void)journal_add(shared, RECORD_ERROR, &fields, offsetof(error_record, strings),
                      STRINGS(error->site->file, function_of(error->site), other.file, function_of(&other),
                              error->message));
}

static bool keep_if_new(const program_error *error)
{
    LOCKED(&notes_lock);
    size_t before = reported.count;
    if (!LIST_RESERVE(&reported, before + 1))
        checks_mark(MARK_INCOMPLETE);
    return program_errors_add(&reported, error) && reported.count > before;
}

void program_error_report(program_error_kind kind, const ferry_site *site, const ferry_site *other_site,
                          const char *format, ...)
{
    SCOPED_TEXT(message);
    TEXT_ADD_VARIADIC(&message, format);
    program_error error = {
        .kind = kind, .site = site, .other_site = other_site, .message = text_string(&message)};
    if (!keep_if_new(&error) || program_error_kinds[kind].may_be_harmless)
        return;
    for (check_id check = CHECK_BUDGET; check <= CHECK_GUARDS; check++)
        if (check_journal(check))
            write_record(check_journal(check), &error);
    if (check_journal(CHECK_RACES) && program_error_kinds[kind].is_race)
        write_record(check_journal(CHECK_RACES), &error);
}

void program_error_report_refusal(const ferry_site *site, const char *work, const char *why)
{
    program_error_report(PROGRAM_ERROR_FAILED_CALL, site, NULL,
                         "The %s at %s was refused, and never ran: %s.", work, label_site(site).string, why);
}

void program_error_report_fault(const char *details)
{
    SCOPED_TEXT(message);
    text_add(&message, DEVICE_FAULT_TEXT "%s", details);
    blind_spot_add("%s", text_string(&message));
    (void)keep_if_new(&(program_error){.kind = PROGRAM_ERROR_DEVICE_FAULT, .message = text_string(&message)});
}

ferry_status program_errors_of_process(program_errors *out)
{
    LOCKED(&notes_lock);
    for (size_t i = 0; i < reported.count; i++)
        REQUIRE_MEMORY(LIST_ADD(out, reported.items[i]));
    return FERRY_OK;
}

/* A journal lists its newest record first, and the first error is the one to read. */
static void reverse(program_errors *list)
{
    for (size_t i = 0; i < list->count / 2; i++) {
        program_error swapped = list->items[i];
        list->items[i] = list->items[list->count - 1 - i];
        list->items[list->count - 1 - i] = swapped;
    }
}

static const char *after(const char *string)
{
    return strchr(string, '\0') + 1;
}

ferry_status program_errors_of_run(program_errors *out, const journal *shared)
{
    FOR_RECORDS(error_record, record, shared, RECORD_ERROR) {
        const char *function = after(record->strings), *other_file = after(function);
        program_error error = {.kind = record->kind,
                               .site = site_find(record->strings, function, record->line),
                               .message = after(after(other_file))};
        if (*other_file)
            error.other_site = site_find(other_file, after(other_file), record->other_line);
        REQUIRE_MEMORY(LIST_RESERVE(out, out->count + 1));
        (void)program_errors_add(out, &error);
    }
    reverse(out);
    return FERRY_OK;
}
