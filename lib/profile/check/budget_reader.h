/* What the two files that read a budget share. */
#ifndef PROFILE_CHECK_BUDGET_READER_H
#define PROFILE_CHECK_BUDGET_READER_H

#include "base/line_reader.h"
#include "profile/check/budget.h"

typedef struct {
    line_reader *file;
    budget *limits;
    uint64_t version;        /* 0 before the first line */
    budget_section *section; /* the latest, or NULL */
    budget_section *loop;    /* the latest of SECTION_LOOP, or NULL */
} budget_reader;

/** What follows "allow" or "launch", without its comment. */
ferry_status budget_read_allowance(const budget_reader *in, char *line);
ferry_status budget_read_launch(const budget_reader *in, char *line);

/** The number or the size that follows the word `key`. */
ferry_status budget_read_amount(uint64_t *out, char **line, const char *key, const line_reader *file);

/** Move past the next word if it is the expected one. */
bool budget_skip_word(char **line, const char *expected);
bool budget_has_number(const char *line);

/** "step" or "iteration", or a plural of those. */
bool budget_is_step_word(const char *word);

#endif
