/* The settings. Each has one row in setting_list.h. */
#ifndef BASE_SETTINGS_H
#define BASE_SETTINGS_H

#include "base/error.h"

typedef enum {
#define SETTING(name, ...) SETTING_##name,
#include "base/setting_list.h"
#undef SETTING
    SETTING_COUNT,
} setting_id;

typedef enum {
    VALUE_SWITCH, /* the flag takes no value; the variable is 1 or 0, on or off, yes or no, true or false */
    VALUE_TEXT,
    VALUE_PATH,
    VALUE_PATTERN, /* a path with %p and %r, which `ferry run` makes absolute */
    VALUE_CHOICE,  /* one of the words in `placeholder`, which "|" separates */
    VALUE_SET,     /* any of those words, between commas, or "none" */
    VALUE_NUMBER,
    VALUE_REAL,
    VALUE_SIZE,
} value_type;

typedef struct {
    const char *variable; /* NULL in the flags of a command other than `ferry run` */
    const char *flag;
    const char *placeholder;
    const char *help;
    value_type type;
    char letter;         /* the short flag, or 0 */
    char separator;      /* joins the values of a flag that repeats, or 0 */
    const char *heading; /* in the help, of the group that starts with this flag; or NULL */
} setting;

extern const setting settings[SETTING_COUNT];

/* Variables that Ferry sets for itself, so that the processes of one run do not overwrite each other. */
#define RUN_VARIABLE "FERRY_INTERNAL_RUN"     /* names one `ferry run` */
#define OWNER_VARIABLE "FERRY_INTERNAL_OWNER" /* the process that has the name in FERRY_SAVE */

/** The variable's text; NULL when it is unset or empty. */
const char *setting_text(setting_id id);

/** Check `value`, and give what it stands for: 0 or 1, the index of a choice, a bit for each word of a set, a
 *  number or a size. parse_number gives a real one. */
ferry_status setting_parse(uint64_t *out, const setting *row, const char *value);

/** The same for the variable. `*out` keeps its value when that is unset. */
ferry_status setting_read(uint64_t *out, setting_id id);

/** The variable's value, or else `otherwise`. Start-up refuses a wrong one. One that the program sets later
 * is named, and then ignored. */
uint64_t setting_or(setting_id id, uint64_t otherwise);

#endif
