#include "runtime/exit.h"

#include "base/file.h"
#include "base/settings.h"
#include "ledger/guard.h"
#include "ledger/verdict.h"
#include "ledger/waste.h"
#include "report/report.h"
#include "runtime/budget.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { WHEN_TAGS_ARE_ON = FERRY_OUTPUT_NONE + 1 };

static uint64_t output = WHEN_TAGS_ARE_ON;
static text save_pattern; /* absolute, since the program may change its folder */
static bool is_child;

/* Put the process id before the extension: run.json becomes run.1234.json. */
static void add_process_id(text *path)
{
    const char *whole = text_string(path), *name = strrchr(whole, '/'), *dot = strrchr(whole, '.');
    if (!dot || (name && dot <= name + 1))
        dot = whole + strlen(whole);
    text unique = {0};
    text_add(&unique, "%.*s.%d%s", (int)(dot - whole), whole, (int)getpid(), dot);
    text_free(path);
    *path = unique;
}

/* Locked so that of two programs that one script ran, only one finds the name free. -1 if it cannot be. */
static int lock_folder(const char *path)
{
    char *copy = strdup(path);
    int folder = copy ? open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    free(copy);
    for (int tries = 0;
         folder >= 0 && tries < 2000 && flock(folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
         tries++)
        usleep(1000);
    return folder;
}

static ferry_status save(const profile_snapshot *profile)
{
    const char *pattern = text_string(&save_pattern), *run = getenv(RUN_VARIABLE);
    SCOPED_TEXT(path);
    SCOPED_TEXT(json);
    TRY(path_expand(&path, pattern));
    report_json(&json, profile, run);
    bool may_collide = !strstr(pattern, "%p") && strncmp(pattern, "/dev/", 5) != 0;
    int folder = may_collide && run && !is_child ? lock_folder(text_string(&path)) : -1;
    if (may_collide && (is_child || (run && report_is_of_run(text_string(&path), run))))
        add_process_id(&path);
    ferry_status status = path.failed ? OUT_OF_MEMORY() : file_replace(text_string(&path), &json);
    if (folder >= 0)
        close(folder);
    return status;
}

static void report(void)
{
    bool prints = output == WHEN_TAGS_ARE_ON ? tags_were_on() : output != FERRY_OUTPUT_NONE;
    SCOPED(profile_free) profile_snapshot profile = {0};
    SCOPED_TEXT(out);
    if ((prints || save_pattern.bytes.count > 0) && profile_take(&profile) != FERRY_OK) {
        complain("no profile: %s", ferry_last_error());
        return;
    }
    if (prints)
        report_text(&out, &profile, output == WHEN_TAGS_ARE_ON ? FERRY_OUTPUT_SUMMARY : (ferry_output)output);
    if (finds_waste)
        describe_waste(&out);
    describe_idle_guards(&out);
    (void)text_write(&out, stderr);
    if (save_pattern.bytes.count > 0 && save(&profile) != FERRY_OK)
        complain("the profile was not saved: %s", ferry_last_error());
}

static void at_exit(int status, void *unused)
{
    (void)unused;
    if (!program_has_regions() && !ledger_saw_backend())
        return;           /* it links Ferry but never used it, as `ferry info` does */
    (void)fflush(stdout); /* the program's last lines come before the report */
    /* A closed pipe or a limit on file size must fail the write, and not end the program another way. */
    struct sigaction ignore = {.sa_handler = SIG_IGN}, on_pipe, on_size;
    sigaction(SIGPIPE, &ignore, &on_pipe);
    sigaction(SIGXFSZ, &ignore, &on_size);
    report();
    if (!budget_run_finish(status, is_child) && status == 0) {
        (void)fflush(NULL);
        _exit(EXIT_OVER_BUDGET);
    }
    sigaction(SIGPIPE, &on_pipe, NULL);
    sigaction(SIGXFSZ, &on_size, NULL);
}

static void remember_save_path(const char *pattern)
{
    SCOPED_TEXT(folder);
    text_add_folder_of(&folder, pattern);
    for (const char *c = text_string(&folder); *c; c++)
        text_add(&save_pattern, "%s%c", *c == '%' ? "%" : "", *c);
    text_add(&save_pattern, "%s", pattern);
}

/* The first process that loads Ferry owns the names of the files, and tells the programs that it starts. */
static void claim_files(void)
{
    char self[16];
    (void)snprintf(self, sizeof self, "%d", (int)getpid());
    const char *owner = getenv(OWNER_VARIABLE);
    is_child = owner && strcmp(owner, self) != 0;
    if (!owner)
        (void)setenv(OWNER_VARIABLE, self, 1);
}

void exit_report_start(void)
{
    if (setting_read(&output, SETTING_OUTPUT) != FERRY_OK)
        complain("%s", ferry_last_error());
    if (setting_text(SETTING_SAVE))
        remember_save_path(setting_text(SETTING_SAVE));
    if (setting_text(SETTING_SAVE) || setting_text(SETTING_BUDGET) || setting_text(SETTING_WRITE_BUDGET))
        claim_files();
    (void)on_exit(at_exit, NULL);
}

void exit_report_after_fork(void)
{
    is_child = true;
}
