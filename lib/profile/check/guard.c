/* Each thread's stack of guards, and the check of a transfer against it. */
#include "profile/check/guard.h"

#include "base/openmp_team.h"
#include "profile/ledger/check_journals.h"
#include "profile/ledger/print.h"
#include "profile/ledger/state.h"

#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static guard_list by_region; /* fixed after start-up */
static tally logged;
static bool traps;

static _Thread_local guard_list active;
static _Thread_local bool has_entered; /* a guarded region */
static _Thread_local worker_record *as_worker;

static pthread_key_t stack_key;

static void create_key(void)
{
    (void)pthread_key_create(&stack_key, list_free);
}

static ferry_status push(guard added)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    REQUIRE_MEMORY(pthread_setspecific(stack_key, &active) == 0 && LIST_ADD(&active, added));
    return FERRY_OK;
}

/* Remove the newest guard of that region, or with NULL the newest that the program pushed. The two sorts need
 * not nest, so it may not be the top of the stack. */
static bool remove_latest(const char *region)
{
    for (size_t i = active.count; i-- > 0;)
        if (active.items[i].region == region) {
            memmove(&active.items[i], &active.items[i + 1], (--active.count - i) * sizeof(guard));
            return true;
        }
    return false;
}

ferry_status ferry_guard_push_except(ferry_kinds kinds, ferry_guard_level level,
                                     const ferry_exemption *exempt)
{
    REQUIRE(kinds && !(kinds & ~(ferry_kinds)ALL_KINDS), "%#x is not one or more kinds of transfer", kinds);
    REQUIRE((unsigned)level <= FERRY_GUARD_FORBID, "%d is not a guard's level", (int)level);
    guard added = {.kinds = kinds, .level = level, .exempt = exempt ? *exempt : (ferry_exemption){0}};
    TRY(exemption_check(&added.exempt));
    return push(added);
}

ferry_status ferry_guard_push(ferry_kinds kinds, ferry_guard_level level)
{
    return ferry_guard_push_except(kinds, level, NULL);
}

ferry_status ferry_guard_pop(void)
{
    REQUIRE_OR(FERRY_ERR_NESTING, remove_latest(NULL), "this thread has no guard to pop");
    return FERRY_OK;
}

static bool is_first_at_site(const ledger_entry *entry, ferry_guard_level level)
{
    LOCKED(&ledger_lock);
    size_t rows = logged.rows.count;
    ledger_entry key = {.site = entry->site, .callers = entry->callers, .kind = entry->kind, .reason = level};
    return !tally_add(&logged, &key) || logged.rows.count > rows;
}

static void describe_transfer(text *out, const ledger_entry *entry, const char *verb)
{
    text_add(out, "%s: %s %s", label_site(entry->site).string, verb, kind_name(entry->kind));
    if (entry->kind != FERRY_WAIT)
        text_add(out, " of %s", label_bytes(entry->bytes).string);
    if (entry->reason != FERRY_REASON_USER)
        text_add(out, " (%s)", reason_name(entry->reason));
    text_add(out, "%s", entry->path ? " in " : "");
    path_print(out, entry->path);
    if (entry->callers && entry->callers->count > 1 && (entry->callers->may_wrap & 1))
        text_add(out, ", called from %s", label_site(entry->callers->frames[1]).string);
}

static ferry_status log_or_forbid(const guard *rule, const ledger_entry *entry)
{
    bool forbids = rule->level == FERRY_GUARD_FORBID;
    /* A refusal is printed too where its status may go unseen: a program under --guard may not check it, and
     * a foreign call never gets it. */
    bool prints = (!forbids || rule->region || traps || (entry->reason & UNSTOPPABLE_REASONS)) &&
                  is_first_at_site(entry, rule->level);
    if (forbids && rule->region)
        checks_mark(MARK_REFUSED);
    if (!forbids && !prints)
        return FERRY_OK;
    SCOPED_TEXT(what);
    const char *verb = entry->reason & UNSTOPPABLE_REASONS ? "a guard could not stop" : "a guard forbids";
    describe_transfer(&what, entry, forbids ? verb : "a guard saw");
    if (prints)
        print_message("%s", text_string(&what));
    if (traps)
        (void)raise(SIGTRAP);
    return forbids ? FAIL(FERRY_ERR_FORBIDDEN, "%s", text_string(&what)) : FERRY_OK;
}

/* For a thread that works for the open regions of others. The order of those regions is not known to
 * it, so the most lenient guard decides. NULL if that allows the transfer. */
static const guard *guard_of_other_threads(const ledger_entry *entry)
{
    const guard *found = NULL;
    for (const guard *rule = by_region.items; rule < LIST_END(&by_region); rule++)
        if (__atomic_load_n(&rule->serial_calls, __ATOMIC_RELAXED) > 0 && (rule->kinds & entry->kind) &&
            !is_exempt(entry, &rule->exempt) && (!found || rule->level < found->level))
            found = rule;
    return found && found->level != FERRY_GUARD_ALLOW ? found : NULL;
}

/* A worker's transfer is not refused, since the thread may yet turn out to have a region of its own. */
static void record_for_worker(const guard *rule, const ledger_entry *entry)
{
    SCOPED_TEXT(what);
    describe_transfer(&what, entry, "a guard forbids");
    text_add(&what, ", which a worker thread made during \"%s\"", rule->region);
    as_worker = journal_add(check_journal(CHECK_GUARDS), RECORD_WORKER, &(worker_record){0},
                            offsetof(worker_record, sentence), STRINGS(text_string(&what)));
    if (traps)
        (void)raise(SIGTRAP);
}

ferry_status guard_admit(const ledger_entry *entry)
{
    for (size_t i = active.count; i-- > 0;) {
        const guard *rule = &active.items[i];
        if ((rule->kinds & entry->kind) && !is_exempt(entry, &rule->exempt))
            return rule->level == FERRY_GUARD_ALLOW ? FERRY_OK : log_or_forbid(rule, entry);
    }
    const guard *rule = guard_of_other_threads(entry);
    if (!rule)
        return FERRY_OK;
    bool is_in_team = in_openmp_team();
    if (!is_in_team && (has_entered || syscall(SYS_gettid) == getpid()))
        return FERRY_OK;
    if (is_in_team || rule->level == FERRY_GUARD_LOG)
        return log_or_forbid(rule, entry);
    if (!as_worker)
        record_for_worker(rule, entry);
    return FERRY_OK;
}

ferry_status guards_configure(const char *description)
{
    TRY(guard_rules_parse(&by_region, description));
    return check_join(CHECK_GUARDS);
}

void guards_trap(bool trap)
{
    traps = trap;
}

bool guards_want(const char *region_name)
{
    for (size_t i = 0; i < by_region.count; i++)
        if (strcmp(by_region.items[i].region, region_name) == 0)
            return true;
    return false;
}

void guards_enter(const region_info *region)
{
    for (size_t i = 0; i < by_region.count; i++) {
        guard *rule = &by_region.items[i];
        if (strcmp(rule->region, region->name) != 0)
            continue;
        has_entered = true;
        if (as_worker)
            as_worker->is_withdrawn = true;
        __atomic_add_fetch(&rule->serial_calls, !in_openmp_team(), __ATOMIC_RELAXED);
        if (!__atomic_exchange_n(&rule->ran, true, __ATOMIC_RELAXED))
            journal_add_text(check_journal(CHECK_GUARDS), RECORD_GUARD, rule->region);
        if (push((guard){.kinds = rule->kinds,
                         .level = rule->level,
                         .exempt = rule->exempt,
                         .region = rule->region}) != FERRY_OK)
            checks_mark(MARK_INCOMPLETE);
    }
}

void guards_leave(const region_info *region)
{
    for (size_t i = 0; i < by_region.count; i++)
        if (strcmp(by_region.items[i].region, region->name) == 0 && remove_latest(by_region.items[i].region))
            __atomic_sub_fetch(&by_region.items[i].serial_calls, !in_openmp_team(), __ATOMIC_RELAXED);
}
