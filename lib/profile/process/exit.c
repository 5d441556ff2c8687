/* The report at exit or on a signal: printing the profile, saving it, finishing the trace, and failing a run
 * that broke a check. */
#include "profile/process/exit.h"

#include "base/injection.h"
#include "base/output.h"
#include "base/path_pattern.h"
#include "base/run_events.h"
#include "base/settings.h"
#include "profile/analysis/waste.h"
#include "profile/callsite/unwind.h"
#include "profile/ledger/blind_spot.h"
#include "profile/ledger/check_journals.h"
#include "profile/ledger/forked.h"
#include "profile/ledger/state.h"
#include "profile/process/imports.h"
#include "profile/process/interrupt.h"
#include "profile/process/parts.h"
#include "profile/process/profile.h"
#include "profile/process/run_checks.h"
#include "profile/region/thread.h"
#include "profile/report/trace.h"
#include "profile/transfer/counters.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { WHEN_TAGS_ARE_ON = FERRY_OUTPUT_NONE + 1, DEFAULT_TRACE_BYTES = 512 << 20 };

static uint64_t output = WHEN_TAGS_ARE_ON;
static text save_pattern; /* absolute, since the program may change its folder */
static bool is_child;
static bool has_lost_output;
static bool has_exited;
static pid_t owner_of_files; /* this process, if it has the names of the profile and the trace */
static bool had_stderr;      /* if not, descriptor 2 may have become one of the program's files */

/* Lock the folder of `path`, so that of two programs of one run, only one finds the profile's name free.
 * Returns the descriptor to close, or -1. */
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

/* Whether another process of this run would overwrite the file. */
static bool is_shared_name(const char *pattern)
{
    return !pattern_has(pattern, 'p') && !file_is_stream(pattern);
}

static ferry_status save(const profile_snapshot *profile)
{
    const char *pattern = text_string(&save_pattern), *run = getenv(RUN_VARIABLE);
    SCOPED_TEXT(path);
    SCOPED_TEXT(json);
    TRY(path_expand(&path, pattern));
    report_json(&json, profile, run);
    bool may_collide = is_shared_name(pattern);
    int folder = may_collide && run && !is_child ? lock_folder(text_string(&path)) : -1;
    if (may_collide && (is_child || output_is_of_run(text_string(&path), run)))
        path_add_number(&path, getpid());
    ferry_status status =
        path.failed ? OUT_OF_MEMORY() : output_write(text_string(&path), OUTPUT_PROFILE, &json);
    if (folder >= 0)
        close(folder);
    return status;
}

/* Print the last error after `what`, and fail the run. */
static void lose_output(const char *what)
{
    if (had_stderr)
        print_message("%s: %s", what, ferry_last_error());
    has_lost_output = true;
    checks_mark(MARK_OUTPUT_LOST);
}

static void finish_trace(bool prints)
{
    if (!tracing_is_on)
        return;
    profile_collect();
    threads_trace_open();
    if (trace_finish() != FERRY_OK)
        lose_output("the trace is incomplete");
    else if (!prints && had_stderr && events_count().dropped)
        print_message("the trace lacks %" PRIu64 " events: turn fewer tags on, or raise --trace-limit",
                      events_count().dropped);
}

/* Of a job's ranks only the first prints, since `ferry report` merges what they save. */
static void report(int status)
{
    bool has_all_children = forked_finish(ledger_adopt);
    run_event_send(RUN_REPORTED);
    checks_mark(MARK_REPORTED);
    bool prints = (output == WHEN_TAGS_ARE_ON ? tags_were_on() : output != FERRY_OUTPUT_NONE) &&
                  job_position_get().rank == 0;
    finish_trace(prints);
    SCOPED(profile_free) profile_snapshot profile = {0};
    SCOPED_TEXT(out);
    if ((prints || finds_waste || save_pattern.bytes.count > 0) && profile_take(&profile) != FERRY_OK) {
        lose_output("no profile");
        return;
    }
    if (!has_all_children)
        text_add(&profile.unseen,
                 "Forked processes had more regions and transfers than Ferry has room for.\n");
    if (status != EXIT_SUCCESS)
        text_add(&profile.unseen, "The program ended with status %d, perhaps before its work was done.\n",
                 status);
    report_style style = report_style_of(!prints                      ? FERRY_OUTPUT_NONE
                                         : output == WHEN_TAGS_ARE_ON ? FERRY_OUTPUT_SUMMARY
                                                                      : (ferry_output)output);
    style.parts |= prints && keeps_callers ? PART_STACKS : 0;
    /* Such a program did not ask for regions, and is on sim for its transfers. */
    if (style.folds && has_only_cpu_times(&profile) && program_links() == LINKS_NOTHING)
        style.parts &= ~(unsigned)PART_TREE;
    report_text(&out, &profile, &profile, &style);
    for (const process_part *part = parts_latest(); part; part = part->earlier)
        if (part->conclude)
            part->conclude(&out);
    if (finds_waste)
        describe_waste(&out, &profile.transfers.rows);
    if (had_stderr)
        (void)text_write(&out, stderr);
    if (save_pattern.bytes.count > 0 && save(&profile) != FERRY_OK)
        lose_output("the profile was not saved");
}

/* A program may link Ferry and never use it, as `ferry info` does. */
static bool was_used(void)
{
    SCOPED_TEXT(unseen);
    describe_blind_spots(&unseen);
    return program_has_regions() || ledger_saw_backend() || unseen.bytes.count > 0 || forked_have_work();
}

bool exit_report_is_wanted(void)
{
    return save_pattern.bytes.count > 0 || tracing_is_on || (tags_were_on() && output != FERRY_OUTPUT_NONE);
}

static void at_interrupt(void)
{
    if (was_used()) {
        blind_spot_add("A signal cut the run short.");
        report(EXIT_SUCCESS);
    }
    checks_remove_files();
}

static void fail_unless_failed(int status)
{
    if (status != 0)
        return;
    (void)fflush(NULL);
    _exit(EXIT_CHECK_FAILED);
}

/* A signal handler called exit while this thread held a lock, so the profile may be half updated. Say so, if
 * a report was asked for. */
static void skip_report(int status)
{
    bool must_judge = gives_any_verdict();
    run_event_send(RUN_REPORTED);
    checks_remove_files();
    if (exit_report_is_wanted() || must_judge)
        print_message("no report: a signal's handler called exit while Ferry was changing its records");
    if (must_judge || check_is_wanted(CHECK_OUTPUTS) || checks_have_mark(MARK_DUMP_FAILED))
        fail_unless_failed(status);
}

static void at_exit(int status, void *unused)
{
    (void)unused;
    has_exited = true;
    if (holds_report_lock()) {
        skip_report(status);
        return;
    }
    interrupt_end();
    if (!was_used())
        run_event_send(RUN_IDLE);
    if (!was_used() && !gives_any_verdict())
        return;
    (void)fflush(stdout); /* the program's last lines come before the report */
    /* A closed pipe or a limit on file size must fail the write, and not end the program another way. */
    struct sigaction ignore = {.sa_handler = SIG_IGN}, on_pipe, on_size;
    sigaction(SIGPIPE, &ignore, &on_pipe);
    sigaction(SIGXFSZ, &ignore, &on_size);
    if (checks_judge_transfers())
        profile_collect(); /* which finds the last blind spots */
    if (was_used())
        report(status);
    if (!checks_finish(status != 0) || has_lost_output)
        fail_unless_failed(status);
    sigaction(SIGPIPE, &on_pipe, NULL);
    sigaction(SIGXFSZ, &on_size, NULL);
}

static ferry_status start_trace(const char *given)
{
    SCOPED_TEXT(pattern);
    SCOPED_TEXT(path);
    pattern_add_absolute(&pattern, given);
    TRY(path_expand(&path, text_string(&pattern)));
    if (is_child && is_shared_name(given))
        path_add_number(&path, getpid());
    return trace_start(text_string(&path), setting_or(SETTING_TRACE_LIMIT, DEFAULT_TRACE_BYTES),
                       getenv(RUN_VARIABLE));
}

/* The first process that loads Ferry owns the names of the files, and tells the programs that it starts. Each
 * rank has names of its own, so it is no child of a launcher that loaded Ferry, as mpirun does by probing the
 * GPUs. Returns the owner, or 0 if it is this process. */
static pid_t claim_files(void)
{
    char self[48];
    job_position place = job_position_get();
    int pid_length = snprintf(self, sizeof self, "%d", (int)getpid());
    if (has_other_ranks(place))
        (void)snprintf(self + pid_length, sizeof self - (size_t)pid_length, " rank %" PRId64, place.rank);
    const char *owner = getenv(OWNER_VARIABLE);
    is_child = owner && strcmp(owner, self) != 0 && strcmp(strchrnul(owner, ' '), self + pid_length) == 0;
    if (is_child)
        return (pid_t)strtol(owner, NULL, 10);
    (void)setenv(OWNER_VARIABLE, self, 1);
    owner_of_files = getpid();
    return 0;
}

/* No report can be made here, since _exit may be called in a signal's handler. A worker notes when its open
 * regions end. A process whose output or verdict is lost with it does not end as a success. */
static void wrapped_exit(int status)
{
    static const char message[] = "ferry: no report or verdict: the program left by _exit, and not by exit\n";
    forked_note_end();
    bool has_worked = this_thread || ledger_saw_backend();
    if (status != 0 || has_exited || !(gives_any_verdict() || (owner_of_files == getpid() && has_worked)))
        _exit(status);
    if (had_stderr)
        (void)!write(STDERR_FILENO, message, sizeof message - 1);
    checks_remove_files();
    _exit(EXIT_CHECK_FAILED);
}

ferry_status exit_report_start(void)
{
    run_event_send(RUN_LOADED);
    had_stderr = fcntl(STDERR_FILENO, F_GETFD) >= 0;
    output = setting_or(SETTING_OUTPUT, output);
    if (setting_text(SETTING_SAVE))
        pattern_add_absolute(&save_pattern, setting_text(SETTING_SAVE));
    pid_t owner = check_is_wanted(CHECK_OUTPUTS) ? claim_files() : 0;
    if (check_journal(CHECK_OUTPUTS))
        forked_join(check_journal(CHECK_OUTPUTS), owner);
    if (setting_text(SETTING_TRACE))
        TRY(start_trace(setting_text(SETTING_TRACE)));
    if (exit_report_is_wanted() || gives_any_verdict()) {
        interrupt_start(at_interrupt, tracing_is_on);
        imports_redirect((const import_wrapper[]){
            {"_exit", (any_function *)wrapped_exit}, {"_Exit", (any_function *)wrapped_exit}, {NULL, NULL}});
    }
    (void)on_exit(at_exit, NULL);
    return FERRY_OK;
}

void exit_report_after_fork(void)
{
    is_child = true;
}
