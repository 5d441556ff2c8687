/* The list of notes that a report prints after its regions. */
#include "base/notes.h"

#include <string.h>

enum { MAX_NOTES = 100 };

mutex notes_lock = MUTEX_INITIALIZER;
static text notes;
static size_t note_count;

void note_add(const char *format, ...)
{
    SCOPED_TEXT(raw);
    SCOPED_TEXT(line);
    va_list arguments;
    va_start(arguments, format);
    text_add_arguments(&raw, format, arguments);
    va_end(arguments);
    text_add_terminal(&line, text_string(&raw));
    text_add(&line, "\n");
    LOCKED(&notes_lock);
    if (!strstr(text_string(&notes), text_string(&line)) && note_count++ < MAX_NOTES)
        text_add(&notes, "%s", text_string(&line));
}

void describe_notes(text *out)
{
    LOCKED(&notes_lock);
    text_add(out, "%s", text_string(&notes));
    if (note_count > MAX_NOTES)
        text_add(out, "... and %zu more notes.\n", note_count - MAX_NOTES);
}
