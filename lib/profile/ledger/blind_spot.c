/* Keeping this process's blind spots for its report, and passing them on to the run's checks. */
#include "profile/ledger/blind_spot.h"

#include "base/notes.h"
#include "profile/ledger/check_journals.h"

static note_list blind_spots;
static uint64_t calls;

void blind_spot_add(const char *format, ...)
{
    SCOPED_TEXT(sentence);
    TEXT_ADD_VARIADIC(&sentence, format);
    __atomic_add_fetch(&calls, 1, __ATOMIC_RELAXED);
    if (sentence.failed)
        checks_mark(MARK_INCOMPLETE);
    if (!note_list_add(&blind_spots, text_string(&sentence)))
        return;
    for (check_id check = CHECK_BUDGET; check <= CHECK_GUARDS; check++)
        if (check_journal(check))
            journal_add_text(check_journal(check), RECORD_BLIND_SPOT, text_string(&sentence));
}

uint64_t blind_spot_calls(void)
{
    return __atomic_load_n(&calls, __ATOMIC_RELAXED);
}

void describe_blind_spots(text *out)
{
    note_list_print(out, &blind_spots);
}
