/* The list of notes that a report prints after its regions. */
#include "base/notes.h"

#include <string.h>

enum { MAX_NOTES = 100 };

mutex notes_lock = MUTEX_INITIALIZER;
static note_list notes;

bool note_list_add(note_list *list, const char *sentence)
{
    SCOPED_TEXT(line);
    text_add_line(&line, "%s", sentence);
    LOCKED(&notes_lock);
    if (strstr(text_string(&list->lines), text_string(&line)) || list->count++ >= MAX_NOTES)
        return false;
    text_add(&list->lines, "%s", text_string(&line));
    return true;
}

void note_list_print(text *out, const note_list *list)
{
    LOCKED(&notes_lock);
    text_add(out, "%s", text_string(&list->lines));
    if (list->count > MAX_NOTES)
        text_add(out, "... and %zu more notes.\n", list->count - MAX_NOTES);
}

void note_add(const char *format, ...)
{
    SCOPED_TEXT(sentence);
    TEXT_ADD_VARIADIC(&sentence, format);
    (void)note_list_add(&notes, text_string(&sentence));
}

void describe_notes(text *out)
{
    note_list_print(out, &notes);
}
