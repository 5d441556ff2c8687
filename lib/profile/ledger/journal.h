/* A journal: records in memory that all the processes of a run share. A process appends records, and then
 * changes their figures in place, so nothing is lost if it leaves by _exit or exec, or is killed. Appending
 * takes no lock, so no process can hold up another. Whoever gives the verdict reads it at the end. */
#ifndef PROFILE_LEDGER_JOURNAL_H
#define PROFILE_LEDGER_JOURNAL_H

#include "base/text.h"

#include <stddef.h>
#include <sys/types.h>

enum { JOURNAL_BYTES = 64 << 20, LOG_BLOCKS = 512, LOG_BLOCK_CALLS = 4096 };

/** What MARK_INCOMPLETE means to a user. It takes the size of a journal in MiB. */
#define RECORDS_LOST_FORMAT \
    "records were lost: the memory, the temporary folder or the %d MiB for them ran out"

typedef enum {
    RECORD_TRANSFERS,     /* journal_rows.h */
    RECORD_REGION,        /* journal_regions.h */
    RECORD_REFERENCE,     /* a text_record: a folder of dumps that a process compares with */
    RECORD_COMPARED,      /* dump_verdict.c */
    RECORD_CALLS,         /* budget_records.h */
    RECORD_CONDITION,     /* the same */
    RECORD_SITE,          /* history.h */
    RECORD_SERIES,        /* the same */
    RECORD_SOURCE_FOLDER, /* a text_record: a folder in which a compiler ran */
    RECORD_BLIND_SPOT,    /* a text_record: what could not be counted */
    RECORD_GUARD,         /* a text_record: a guarded region that ran */
    RECORD_WORKER,        /* guard_rule.h */
    RECORD_PROCESS,       /* forked.c */
    RECORD_ERROR,         /* program_error.c */
    RECORD_TYPES,
} record_type;

/** A fact about the run that any of its processes can set. */
typedef enum {
    MARK_LOADED,       /* Ferry was loaded */
    MARK_BACKEND,      /* any backend was opened */
    MARK_DEVICE,       /* a device was opened, or CUDA was watched */
    MARK_HOST_DEFAULT, /* a program left the backend to Ferry, and got the host */
    MARK_INCOMPLETE,   /* records are missing, because the journal or the memory was full */
    MARK_REFUSED,      /* a guard of --guard forbade a transfer */
    MARK_DUMP_FAILED,
    MARK_DUMPED,   /* an array was written as a dump */
    MARK_REPORTED, /* a process reported, or an inner `ferry run` took over */
    MARK_OUTPUT_LOST,
    MARK_SIM, /* the sim device was opened */
    MARK_COUNT,
} journal_mark;

/** A record's place. Processes map the journal at different addresses, so records hold no pointers. */
typedef uint32_t record_id;

/** The first member of every record. */
typedef struct {
    record_id older;
} record_head;

typedef struct {
    record_head head;
    char string[];
} text_record;

/** What the processes share of the history (history.h). */
typedef struct {
    uint64_t time, ordered_until; /* in calls */
    uint64_t logged;
    uint32_t numbers; /* the last that a thread or a process took */
    record_id blocks[LOG_BLOCKS];
} history_header;

/** See hazard_coverage.h. */
typedef struct {
    uint64_t all, checkable, checked;
} launch_counts;

/** The start of the shared memory. Everything in it changes atomically. */
typedef struct {
    uint64_t identity;   /* of the format and the machine */
    uint64_t subject;    /* a hash of what is being checked */
    pid_t judge;         /* the process that created it, and gives the verdict */
    uint64_t created_ns; /* which with the judge tells it from other journals */
    uint64_t used, capacity;
    launch_counts launches;
    record_id newest[RECORD_TYPES];
    bool marks[MARK_COUNT];
    history_header history;
} journal;

/** Create one in a temporary file, whose absolute name is added to `path`. With NULL there is no file, and
 * only forked processes share it. A journal stays mapped until exit, and keeps no descriptor open. */
ferry_status journal_create(journal **out, text *path, uint64_t subject);
ferry_status journal_open(journal **out, const char *path);

/** A zeroed record, which readers do not see before journal_publish. NULL, and MARK_INCOMPLETE, when full. */
record_head *journal_allocate(journal *shared, size_t bytes);
void journal_publish(journal *shared, record_type type, record_head *record);

/** Both at once: append a copy of the first `bytes` of `fields`, followed by `strings`. That list ends with
 * NULL, or is NULL. Returns the record, or NULL when the journal is full. */
void *journal_add(journal *shared, record_type type, const void *fields, size_t bytes,
                  const char *const *strings);
void journal_add_text(journal *shared, record_type type, const char *string) PRIVATE_EXPORT(journal_add_text);

static inline record_id journal_id(const journal *shared, const record_head *record)
{
    return (record_id)((const char *)record - (const char *)shared);
}

/** NULL for 0. */
static inline const record_head *journal_record(const journal *shared, record_id id)
{
    return id ? (const record_head *)((const char *)shared + id) : NULL;
}

/** Loop over the records of one type, newest first. */
#define FOR_RECORDS(struct_type, name, shared, type)                              \
    for (const struct_type *name = (const struct_type *)journal_record(           \
             shared, __atomic_load_n(&(shared)->newest[type], __ATOMIC_ACQUIRE)); \
         name; (name) = (const struct_type *)journal_record(shared, (name)->head.older))

static inline void journal_set(journal *shared, journal_mark mark)
{
    __atomic_store_n(&shared->marks[mark], true, __ATOMIC_RELAXED);
}

static inline bool journal_has(const journal *shared, journal_mark mark)
{
    return __atomic_load_n(&shared->marks[mark], __ATOMIC_RELAXED);
}

#endif
