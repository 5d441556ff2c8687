/* Errors that Ferry finds in a program: they make its results or its counts wrong. Each is a finding of the
 * report, and fails the run's checks. A new kind is a name here and a row of program_error_kinds. */
#ifndef PROFILE_LEDGER_PROGRAM_ERROR_H
#define PROFILE_LEDGER_PROGRAM_ERROR_H

#include "base/site.h"
#include "profile/ledger/journal.h"

enum { MAX_ERRORS_OF_A_KIND = 100 };

typedef enum {
    PROGRAM_ERROR_RACE,            /* host code used a buffer that queued work was still using */
    PROGRAM_ERROR_STREAM_RACE,     /* so did work of another stream */
    PROGRAM_ERROR_MPI_RACE,        /* or MPI */
    PROGRAM_ERROR_LIFETIME_RACE,   /* nothing ordered a use with an allocation or a free */
    PROGRAM_ERROR_UNCERTAIN_ORDER, /* only something that need not wait ordered two such uses */
    PROGRAM_ERROR_EARLY_UPLOAD,    /* an upload read pageable memory before a host function had surely run */
    PROGRAM_ERROR_FAILED_CALL,     /* CUDA refused a launch, a copy or a memset, so that work never ran */
    PROGRAM_ERROR_STALE_MIRROR,    /* host code used a mirror's buffer without asking for it */
    PROGRAM_ERROR_DEVICE_FAULT,    /* a kernel crashed; a process has at most one, without a site */
    PROGRAM_ERROR_UNDEFINED,       /* CUDA leaves a kernel's result undefined, and sim's may not be a GPU's */
    PROGRAM_ERROR_NO_PEER_ACCESS,  /* a kernel used the memory of a device that it cannot reach */
    PROGRAM_ERROR_OUT_OF_BOUNDS,
    PROGRAM_ERROR_USE_AFTER_FREE,
    PROGRAM_ERROR_MISALIGNED,
    PROGRAM_ERROR_HOST_POINTER,
    PROGRAM_ERROR_UNWRITTEN,         /* a kernel read memory that nothing had written */
    PROGRAM_ERROR_KERNEL_RACE,       /* between the threads of one launch */
    PROGRAM_ERROR_BENIGN_RACE,       /* the same, but perhaps meant, or without effect on this input */
    PROGRAM_ERROR_LOCKSTEP,          /* the same, between lanes that a warp's lockstep orders */
    PROGRAM_ERROR_DIVERGENT_BARRIER, /* threads returned between two barriers, and others of their warp not */
    PROGRAM_ERROR_KINDS,
} program_error_kind;

typedef struct {
    const char *name;        /* in a saved profile */
    const char *title, *fix; /* of its finding */
    bool is_race;            /* so --fail-on-race fails on it too */
    bool may_be_harmless;    /* so it is only a finding, and fails no check */
} program_error_description;

extern const program_error_description
    program_error_kinds[PROGRAM_ERROR_KINDS] PRIVATE_EXPORT(program_error_kinds);

typedef struct {
    program_error_kind kind;
    const ferry_site *site;       /* where it happened; NULL if that is unknown */
    const ferry_site *other_site; /* the other line that takes part, such as a race's copy; or NULL */
    const char *message;          /* a sentence that names those lines; interned, and not escaped */
    uint64_t ranks;               /* in a merged profile: how many ranks have it, */
    int64_t first_rank;           /* and the first of those */
} program_error;

typedef LIST(program_error) program_errors;

/** Report an error of this process, unless it has one of that kind at those interned sites already. */
void program_error_report(program_error_kind kind, const ferry_site *site, const ferry_site *other_site,
                          const char *format, ...) PRIVATE_EXPORT(program_error_report)
    __attribute__((format(printf, 4, 5)));

/** Report a PROGRAM_ERROR_FAILED_CALL. `work` is a noun, such as "launch". */
void program_error_report_refusal(const ferry_site *site, const char *work, const char *why)
    PRIVATE_EXPORT(program_error_report_refusal);

/** How the message of a device fault starts. */
#define DEVICE_FAULT_TEXT "The device had a fault, so the work after it never ran."

/** Report a PROGRAM_ERROR_DEVICE_FAULT. It is also a blind spot, and fails the checks as one. `details` is
 * empty, or further sentences after a blank. */
void program_error_report_fault(const char *details) PRIVATE_EXPORT(program_error_report_fault);

/** Add this process's errors to `out`, or those of all the processes that share a check's journal. */
ferry_status program_errors_of_process(program_errors *out);
ferry_status program_errors_of_run(program_errors *out, const journal *shared);

/** The list's item for this error, which is added if it is new. NULL if the list has a hundred of its kind,
 * or memory ran out. */
program_error *program_errors_add(program_errors *list, const program_error *error);

#endif
