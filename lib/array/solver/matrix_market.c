/* The Matrix Market reader. Memory grows with what the file holds, never with what its header promises. */
#include "array/solver/csr.h"

#include "base/ascii.h"
#include "base/file.h"
#include "base/float_traps.h"
#include "base/line_reader.h"

#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

/* Rows cost memory even when empty, so a file with more than FREE_ROWS rows must have an entry for every
 * ROWS_PER_ENTRY rows. */
enum { FREE_ROWS = 1 << 24, ROWS_PER_ENTRY = 16 };

typedef struct {
    int32_t row, column;
    double value;
    int64_t line; /* negative for the mirror image of an entry */
} triplet;

typedef struct {
    line_reader lines;
    locale_t c_locale;
    text respelled; /* a Fortran number, as C writes it */
    ferry_dtype dtype;
    bool dense, pattern;
    int mirror; /* what an entry is multiplied by across the diagonal; 0 in a general matrix */
    uint64_t rows, columns, entries;
    LIST(triplet) triplets;
    LIST(int64_t) offsets, indices;
    LIST(double) values; /* for f32, packed floats at the start of the buffer */
} reader;

static void reader_close(reader *file)
{
    lines_close(&file->lines);
    if (file->c_locale)
        freelocale(file->c_locale);
    text_free(&file->respelled);
    free(file->triplets.items);
    free(file->offsets.items);
    free(file->indices.items);
    free(file->values.items);
}

/* The next line with something on it besides a comment; NULL at the end. */
static ferry_status next_data_line(char **line, reader *file)
{
    do {
        TRY(lines_next(line, &file->lines));
        if (*line)
            (*line)[strcspn(*line, "%\x1A")] = '\0';
    } while (*line && !**line);
    return FERRY_OK;
}

static ferry_status read_banner(reader *file)
{
    char *line;
    do
        TRY(lines_next(&line, &file->lines));
    while (line && !*line);
    REQUIRE_OR(FERRY_ERR_FORMAT, line, "%s is empty", file->lines.path);
    line += strspn(line, "% \t");
    const line_reader *at = &file->lines;
    REQUIRE_AT(at, word_is(next_word(&line), "MatrixMarket"),
               "this is not a Matrix Market file, which starts with %%%%MatrixMarket");
    const char *object = next_word(&line), *format = next_word(&line), *field = next_word(&line),
               *symmetry = next_word(&line);
    REQUIRE_AT(at, symmetry, "the banner needs four words, as in \"matrix coordinate real general\"");
    REQUIRE_AT(at, word_is(object, "matrix"), "the file holds a \"%.40s\", not a matrix", object);
    file->dense = word_is(format, "array");
    REQUIRE_AT(at, file->dense || word_is(format, "coordinate"),
               "the format \"%.40s\" is neither coordinate nor array", format);
    REQUIRE_AT(at, !word_is(field, "complex"), "the matrix is complex, and Ferry reads real ones only");
    file->pattern = word_is(field, "pattern");
    REQUIRE_AT(at,
               word_is(field, "real") || word_is(field, "double") || word_is(field, "integer") ||
                   word_is(field, "unsigned-integer") || (file->pattern && !file->dense),
               "the field \"%.40s\" is not real, integer, unsigned-integer or, with coordinates, pattern",
               field);
    file->mirror = (word_is(symmetry, "symmetric") || word_is(symmetry, "hermitian")) -
                   word_is(symmetry, "skew-symmetric");
    REQUIRE_AT(at, file->mirror || word_is(symmetry, "general"),
               "the symmetry \"%.40s\" is not general, symmetric or skew-symmetric", symmetry);
    return FERRY_OK;
}

static ferry_status read_count(uint64_t *out, reader *file, char **line, const char *what)
{
    const char *word = next_word(line);
    REQUIRE_AT(&file->lines, word, "%s is missing", what);
    REQUIRE_AT(&file->lines, parse_amount(out, word + (*word == '+'), false) == FERRY_OK, "%s: %.200s", what,
               ferry_last_error());
    return FERRY_OK;
}

static ferry_status read_line_end(reader *file, char *line)
{
    const char *word = next_word(&line);
    REQUIRE_AT(&file->lines, !word, "\"%.40s\" is one field more than the banner calls for", word);
    return FERRY_OK;
}

static ferry_status read_sizes(reader *file)
{
    char *line;
    TRY(next_data_line(&line, file));
    REQUIRE_AT(&file->lines, line, "the file ends before the line with the matrix's size");
    TRY(read_count(&file->rows, file, &line, "the number of rows"));
    TRY(read_count(&file->columns, file, &line, "the number of columns"));
    REQUIRE_AT(&file->lines, file->rows <= INT32_MAX && file->columns <= INT32_MAX,
               "a matrix has at most %d rows and columns", INT32_MAX);
    REQUIRE_AT(&file->lines, !file->mirror || file->rows == file->columns,
               "a symmetric matrix is square, not %" PRIu64 " by %" PRIu64, file->rows, file->columns);
    if (!file->dense)
        TRY(read_count(&file->entries, file, &line, "the number of entries"));
    else if (file->mirror) /* the lower triangle, without the diagonal if skew-symmetric */
        file->entries = file->rows * (file->rows + (uint64_t)file->mirror) / 2;
    else
        file->entries = file->rows * file->columns;
    REQUIRE_AT(&file->lines, file->rows <= FREE_ROWS || file->rows / ROWS_PER_ENTRY <= file->entries,
               "%" PRIu64 " rows are too many for %" PRIu64
               " entries: beyond %d rows, Ferry needs an entry for every %d",
               file->rows, file->entries, FREE_ROWS, ROWS_PER_ENTRY);
    return read_line_end(file, line);
}

static ferry_status read_index(int32_t *out, reader *file, char **line, const char *what, uint64_t limit)
{
    uint64_t index;
    TRY(read_count(&index, file, line, what));
    REQUIRE_AT(&file->lines, index >= 1 && index <= limit, "%s is %" PRIu64 ", outside 1 to %" PRIu64, what,
               index, limit);
    *out = (int32_t)(index - 1);
    return FERRY_OK;
}

/* The exponent at `rest`, the part of `word` that strtod left, if Fortran wrote it; else NULL. Fortran may
 * write D for E, and drops the letter from an exponent of three digits: 1.5D+00, 1.5-100. */
static const char *fortran_exponent(const char *word, const char *rest)
{
    size_t mantissa = (size_t)(rest - word);
    if (mantissa > 0 && ascii_lower(*rest) == 'd')
        return rest + 1;
    bool lacks_letter = (*rest == '+' || *rest == '-') && strspn(rest + 1, "0123456789") == 3;
    return lacks_letter && memchr(word, '.', mantissa) ? rest : NULL;
}

static bool is_finite_as(ferry_dtype dtype, double value)
{
    return isfinite(dtype == FERRY_F32 ? (float)value : value);
}

static ferry_status read_value(double *out, reader *file, char **line)
{
    char *word = next_word(line), *end;
    REQUIRE_AT(&file->lines, word, "the value is missing");
    *out = strtod_l(word, &end, file->c_locale);
    const char *exponent = fortran_exponent(word, end);
    if (exponent) {
        text_clear(&file->respelled);
        text_add_bytes(&file->respelled, word, (size_t)(end - word));
        text_add_bytes(&file->respelled, "e", 1);
        text_add_bytes(&file->respelled, exponent, strlen(exponent));
        REQUIRE_MEMORY(!file->respelled.failed);
        *out = strtod_l(text_string(&file->respelled), &end, file->c_locale);
    }
    REQUIRE_AT(&file->lines, !*end, "\"%.40s\" is not a number%s", word,
               *end == ',' ? ": the decimal mark is a point" : "");
    REQUIRE_AT(&file->lines, is_finite_as(file->dtype, *out), "%.40s is not a finite %s", word,
               dtype_name(file->dtype));
    return FERRY_OK;
}

static ferry_status add_entry(reader *file, triplet entry)
{
    REQUIRE_AT(&file->lines, file->mirror >= 0 || entry.row != entry.column || entry.value == 0,
               "a skew-symmetric matrix has only zeros on its diagonal");
    if (file->dense && entry.value == 0)
        return FERRY_OK;
    REQUIRE_MEMORY(LIST_ADD(&file->triplets, entry));
    if (file->mirror && entry.row != entry.column)
        REQUIRE_MEMORY(LIST_ADD(&file->triplets, (triplet){.row = entry.column,
                                                           .column = entry.row,
                                                           .value = file->mirror * entry.value,
                                                           .line = -entry.line}));
    return FERRY_OK;
}

static ferry_status read_entries(reader *file)
{
    triplet entry = {.row = file->mirror < 0, .value = 1};
    char *line;
    for (uint64_t read = 0; read < file->entries; read++) {
        TRY(next_data_line(&line, file));
        REQUIRE_AT(&file->lines, line,
                   "the file ends after %" PRIu64 " of the %" PRIu64 " entries that its header promises",
                   read, file->entries);
        entry.line = (int64_t)file->lines.number;
        if (!file->dense) {
            TRY(read_index(&entry.row, file, &line, "the row", file->rows));
            TRY(read_index(&entry.column, file, &line, "the column", file->columns));
        }
        if (!file->pattern)
            TRY(read_value(&entry.value, file, &line));
        TRY(read_line_end(file, line));
        TRY(add_entry(file, entry));
        /* A dense file goes column by column, and a symmetric one lists the lower triangle. */
        if (file->dense && (uint64_t)++entry.row == file->rows) {
            entry.column++;
            entry.row = file->mirror ? entry.column + (file->mirror < 0) : 0;
        }
    }
    TRY(next_data_line(&line, file));
    REQUIRE_AT(&file->lines, !line, "there are more entries than the %" PRIu64 " that the header promises",
               file->entries);
    return FERRY_OK;
}

static int compare_triplets(const void *left, const void *right)
{
    const triplet *a = left, *b = right;
    if (a->row != b->row || a->column != b->column)
        return a->row != b->row ? a->row - b->row : a->column - b->column;
    return llabs(a->line) < llabs(b->line) ? -1 : 1;
}

/* Sort the entries into rows, and add up those that repeat. */
static ferry_status compress(reader *file)
{
    size_t count = file->triplets.count, kept = 0;
    REQUIRE_MEMORY(LIST_RESERVE(&file->offsets, file->rows + 1) && LIST_RESERVE(&file->indices, count + 1) &&
                   LIST_RESERVE(&file->values, count + 1));
    const triplet *entries = file->triplets.items;
    if (count > 0)
        qsort(file->triplets.items, count, sizeof *entries, compare_triplets);
    for (size_t i = 0, next; i < count; i = next) {
        double sum = 0;
        for (next = i;
             next < count && entries[next].row == entries[i].row && entries[next].column == entries[i].column;
             next++) {
            file->lines.number = (uint64_t)llabs(entries[next].line);
            REQUIRE_AT(&file->lines, (entries[next].line < 0) == (entries[i].line < 0),
                       "this entry mirrors that of line %lld, but a symmetric file lists each pair once",
                       llabs(entries[i].line));
            sum += entries[next].value;
        }
        REQUIRE_AT(&file->lines, is_finite_as(file->dtype, sum),
                   "this entry repeats that of line %lld, and the sum is too large for %s",
                   llabs(entries[i].line), dtype_name(file->dtype));
        file->offsets.items[entries[i].row + 1L]++;
        file->indices.items[kept] = entries[i].column;
        store_real(file->dtype, file->values.items, (int64_t)kept++, sum);
    }
    for (uint64_t row = 0; row < file->rows; row++)
        file->offsets.items[row + 1] += file->offsets.items[row];
    return FERRY_OK;
}

static ferry_status read_matrix(reader *file)
{
    HOLD_FLOAT_TRAPS(); /* a value that overflows is an error of the file */
    TRY(read_banner(file));
    TRY(read_sizes(file));
    TRY(read_entries(file));
    return compress(file);
}

ferry_status ferry_csr_read_at(ferry_site site, ferry_csr **out, ferry_context *ctx, ferry_dtype dtype,
                               const char *path)
{
    REQUIRE_OUTPUT(out, "matrix");
    REQUIRE(is_float(dtype), "a matrix's values are f32 or f64, not %s", dtype_name(dtype));
    SCOPED(reader_close) reader file = {.dtype = dtype, .c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0)};
    REQUIRE_MEMORY(file.c_locale);
    TRY(lines_open(&file.lines, path));
    TRY(read_matrix(&file));
    ferry_csr_arrays arrays = {.size = sizeof arrays,
                               .rows = (int64_t)file.rows,
                               .columns = (int64_t)file.columns,
                               .dtype = dtype,
                               .index_dtype = FERRY_I64,
                               .nonzeros = file.offsets.items[file.rows],
                               .row_offsets = file.offsets.items,
                               .column_indices = file.indices.items,
                               .values = file.values.items};
    return ferry_csr_create_at(site, out, ctx, &arrays);
}
