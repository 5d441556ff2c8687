/* Choosing a table's column widths, and printing its rows. */
#include "base/text_table.h"

#include <string.h>

enum { TABLE_WIDTH = 100, GAP = 2, MIN_CUT_WIDTH = 26 };

void text_table_free(text_table *cells)
{
    text_free(&cells->contents);
}

static bool continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

static int characters_in(const char *cell)
{
    int count = 0;
    for (; *cell && *cell != '\n'; cell++)
        count += !continues_character(*cell);
    return count;
}

static const char *skip_characters(const char *cell, int count)
{
    while (count-- > 0)
        for (cell++; continues_character(*cell);)
            cell++;
    return cell;
}

static const char *next_cell(const char *cell)
{
    return strchr(cell, '\n') + 1;
}

/* Each column gets the width of its widest cell. While the table is too wide even with its long columns cut
 * to a third, spare columns are dropped from the right. Then the widest column that may be cut loses a
 * character, until the table fits. */
static void choose_widths(int *widths, const text_table *cells)
{
    const char *cell = text_string(&cells->contents);
    for (size_t i = 0; i < cells->cell_count; i++, cell = next_cell(cell)) {
        int width = characters_in(cell);
        if (width > widths[i % cells->column_count])
            widths[i % cells->column_count] = width;
    }
    int total = 0;
    for (size_t c = 0; c < cells->column_count; c++) {
        int title = characters_in(cells->columns[c].title);
        if (widths[c] > 0 && widths[c] < title)
            widths[c] = title;
        total += widths[c] > 0 ? GAP + widths[c] : 0;
    }
    int slack = 0;
    for (size_t c = 0; c < cells->column_count; c++)
        if (cells->columns[c].style >= COLUMN_CUT_MIDDLE && widths[c] > TABLE_WIDTH / 3)
            slack += widths[c] - TABLE_WIDTH / 3;
    for (size_t c = cells->column_count; c-- > 0 && total - slack > TABLE_WIDTH;)
        if (cells->columns[c].style == COLUMN_SPARE && widths[c] > 0) {
            total -= GAP + widths[c];
            widths[c] = 0;
        }
    for (; total > TABLE_WIDTH; total--) {
        int *widest = NULL;
        for (size_t c = 0; c < cells->column_count; c++)
            if (cells->columns[c].style >= COLUMN_CUT_MIDDLE &&
                widths[c] > (widest ? *widest : MIN_CUT_WIDTH))
                widest = &widths[c];
        if (!widest)
            break;
        --*widest;
    }
}

static void print_cell(text *out, const char *cell, column_style style, int width)
{
    int length = characters_in(cell);
    int bytes = (int)strcspn(cell, "\n");
    if (length > width) {
        int head = style == COLUMN_CUT_START ? 0 : (width - 3) / 2;
        const char *tail = skip_characters(cell, length - (width - 3 - head));
        text_add(out, "%*s%.*s...%.*s", GAP, "", (int)(skip_characters(cell, head) - cell), cell,
                 (int)(cell + bytes - tail), tail);
    } else if (style == COLUMN_RIGHT || style == COLUMN_SPARE) {
        text_add(out, "%*s%.*s", GAP + width - length, "", bytes, cell);
    } else {
        text_add(out, "%*s%.*s%*s", GAP, "", bytes, cell, width - length, "");
    }
}

void text_table_print(text *out, const text_table *cells)
{
    out->failed |= cells->contents.failed;
    if (out->failed || cells->cell_count == 0)
        return;
    int widths[MAX_COLUMNS] = {0};
    choose_widths(widths, cells);
    size_t columns = cells->column_count;
    const char *cell = text_string(&cells->contents);
    for (size_t row = 0; row <= cells->cell_count / columns; row++) {
        for (size_t c = 0; c < columns; c++) {
            if (widths[c] > 0)
                print_cell(out, row == 0 ? cells->columns[c].title : cell, cells->columns[c].style,
                           widths[c]);
            cell = row == 0 ? cell : next_cell(cell);
        }
        while (out->bytes.count > 0 && out->bytes.items[out->bytes.count - 1] == ' ')
            out->bytes.count--;
        text_add(out, "\n");
    }
}
