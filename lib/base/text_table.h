/* The one table printer: aligned columns within 100 characters, with users' text escaped. */
#ifndef BASE_TEXT_TABLE_H
#define BASE_TEXT_TABLE_H

#include "base/text.h"

typedef enum {
    COLUMN_LEFT,
    COLUMN_RIGHT,
    COLUMN_SPARE,      /* right-aligned, and left out before a name is cut to less than a third of the line */
    COLUMN_CUT_MIDDLE, /* left-aligned, and shortened in the middle when the table is too wide */
    COLUMN_CUT_START,  /* the same at the start, for paths */
} column_style;

typedef struct {
    const char *title;
    column_style style;
} text_column;

typedef struct {
    const text_column *columns;
    size_t column_count;
    text contents; /* the cells, each ended by a newline */
    size_t cell_count;
} text_table;

enum { MAX_COLUMNS = 20 };

#define SCOPED_TABLE(name, column_array)                                                     \
    _Static_assert(COUNT_OF(column_array) <= MAX_COLUMNS, "the table has too many columns"); \
    SCOPED(text_table_free)                                                                  \
    text_table name = {.columns = (column_array), .column_count = COUNT_OF(column_array)}

/** Add the next cell, row by row. */
#define text_table_cell(cells, ...) ((cells)->cell_count++, text_add_line(&(cells)->contents, __VA_ARGS__))

/** Add the table to `out`, without the columns that are empty in every row. */
void text_table_print(text *out, const text_table *cells);

void text_table_free(text_table *cells);

#endif
