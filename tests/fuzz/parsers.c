/* libFuzzer's targets, one for each parser. $PARSER names the one to run; see scripts/sanitize. */
#include "array/npy.h"
#include "base/file.h"
#include "profile/check/budget_write.h"
#include "profile/check/loop_verdict.h"
#include "profile/region/tags.h"
#include "read.h"
#include "rewrite/rewrite.h"
#include "views.h"

#include <ferry/ferry.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void matrix(char *path)
{
    static ferry_context *ctx;
    if (!ctx)
        FERRY_CHECK(ferry_open(&ctx, "host"));
    ferry_csr *read;
    if (ferry_csr_read(&read, ctx, FERRY_F64, path) == FERRY_OK)
        ferry_csr_free(read);
}

static void tags(char *path)
{
    SCOPED_TEXT(source);
    SCOPED(selection_free) selection parsed = {0};
    if (file_read(&source, path, SIZE_MAX) == FERRY_OK)
        (void)selection_parse(&parsed, text_string(&source));
}

static void limits(char *path)
{
    SCOPED(budget_free) budget read = {0};
    SCOPED_TEXT(report);
    if (budget_read(&read, path) != FERRY_OK)
        return;
    /* Judge an empty run by it, and record that run over it. */
    static const journal empty;
    budget_failure found = {0};
    (void)loops_judge(&found, &report, &read, &empty);
    text_free(&found.notes);
    SCOPED(run_lines_free) run_lines run = {0};
    size_t kept_edits = 0;
    if (read.lines.count > 0 && run_lines_make(&run, &empty, &read, true) == FERRY_OK)
        (void)budget_write(&report, &kept_edits, &run, read.conditions, &read);
    suspect_lines suspects = {0};
    (void)budget_describe_excess(&report, &suspects, &read, &(journal){0});
    free(suspects.items);
    (void)budget_describe_unchecked(&report, &read, &(journal){0});
}

/* A profile that parses must also survive being merged and printed. */
static void profile(char *path)
{
    for (int copies = 1; copies <= 2; copies++) {
        SCOPED(saved_paths_free) saved_paths table = {0};
        SCOPED(profile_free) profile_snapshot read = {0};
        if (profiles_read(&read, &table, (char *[]){path, path}, copies, false) != FERRY_OK)
            return;
        SCOPED_TEXT(out);
        report_style style = report_style_of(FERRY_OUTPUT_DETAILED);
        report_text(&out, &read, &read, &style);
        report_html(&out, &read, &read, "title");
        style.parts = PART_FLAT;
        report_csv(&out, &read, &read, &style);
    }
}

static void npy(char *path)
{
    SCOPED(host_values_free) host_values read = {0};
    (void)npy_read(&read, path, NULL);
}

/* ferry-nvcc's rewriter. A form feed parts the host's pass from the device's; without one they are the same.
 */
static void cuda(char *path)
{
    SCOPED_TEXT(both);
    SCOPED_TEXT(host);
    SCOPED_TEXT(device);
    SCOPED(rewritten_source_free) rewritten_source out = {0};
    if (file_read(&both, path, SIZE_MAX) != FERRY_OK)
        return;
    const char *start = text_string(&both), *feed = memchr(start, '\f', both.bytes.count);
    size_t length = feed ? (size_t)(feed - start) : both.bytes.count;
    text_add_bytes(&host, start, length);
    text_add_bytes(&device, feed ? feed + 1 : start, feed ? both.bytes.count - length - 1 : length);
    (void)cuda_rewrite(&out, &(cuda_source){.host = &host, .device = &device, .is_relocatable = length % 2});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct {
        const char *name;
        void (*parse)(char *path);
    } parsers[] = {{"matrix", matrix},   {"selection", tags}, {"budget", limits},
                   {"profile", profile}, {"npy", npy},        {"cuda", cuda}};
    const char *name = getenv("PARSER");
    size_t chosen = 0;
    while (name && chosen < COUNT_OF(parsers) && strcmp(name, parsers[chosen].name) != 0)
        chosen++;
    int file = memfd_create("input", 0);
    if (!name || chosen == COUNT_OF(parsers) || write(file, data, size) != (ssize_t)size)
        abort();
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    parsers[chosen].parse(path);
    close(file);
    return 0;
}
