/* The settings. Each has one row in settings.c, which gives its variable, its flag and its help. */
#ifndef BASE_SETTINGS_H
#define BASE_SETTINGS_H

#include "base/error.h"

typedef enum {
    SETTING_BACKEND,
    SETTING_ENABLE_TAGS,
    SETTING_OUTPUT,
    SETTING_SAVE,
    SETTING_SYNC_BEGIN,
    SETTING_SYNC_END,
    SETTING_SHAPES,
    SETTING_SIM_MEMORY,
    SETTING_GUARD,
    SETTING_TRAP,
    SETTING_BUDGET,
    SETTING_WRITE_BUDGET,
    SETTING_WARMUP,
    SETTING_FIND_WASTE,
    SETTING_COUNT,
} setting_id;

typedef enum {
    VALUE_SWITCH, /* the flag takes no value; the variable is 1 or 0, on or off, yes or no, true or false */
    VALUE_TEXT,
    VALUE_PATH,
    VALUE_CHOICE, /* one of the words in `placeholder`, which "|" separates */
    VALUE_NUMBER,
    VALUE_SIZE,
} value_type;

typedef struct {
    const char *variable;
    const char *flag;
    const char *placeholder;
    const char *help;
    value_type type;
    char letter;    /* the short flag, or 0 */
    char separator; /* joins the values of a flag that repeats, or 0 */
} setting;

extern const setting settings[SETTING_COUNT];

/* Variables that Ferry sets for itself, so that the processes of one run do not overwrite each other. */
#define RUN_VARIABLE "FERRY_INTERNAL_RUN"     /* names one `ferry run` */
#define OWNER_VARIABLE "FERRY_INTERNAL_OWNER" /* the process that has the name in FERRY_SAVE */

/** The variable's text; NULL when it is unset or empty. */
const char *setting_text(setting_id id);

/** Check `value`, and give what it stands for: 0 or 1, the index of a choice, a number or a size. */
ferry_status setting_parse(uint64_t *out, setting_id id, const char *value);

/** The same for the variable. `*out` keeps its value when that is unset. */
ferry_status setting_read(uint64_t *out, setting_id id);

#endif
