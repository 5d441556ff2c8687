/* Splitting a text file into lines of bounded length, and a line into words. */
#include "base/line_reader.h"

#include "base/ascii.h"

#include <errno.h>
#include <string.h>

enum { MAX_LINE_BYTES = 1 << 20 };

ferry_status lines_open(line_reader *reader, const char *path)
{
    *reader = (line_reader){.path = path, .line = malloc(MAX_LINE_BYTES + 2)};
    REQUIRE_MEMORY(reader->line);
    return text_file_open(&reader->source, path, SIZE_MAX);
}

void lines_close(line_reader *reader)
{
    text_file_close(&reader->source);
    free(reader->line);
}

/* Web pages and word processors put no-break spaces where people see spaces. */
static void blank_no_break_spaces(char *line)
{
    while ((line = strstr(line, "\xC2\xA0")))
        line[0] = line[1] = ' ';
}

/* fscanf, because getline neither stops at a CR nor bounds the memory that a line takes. */
ferry_status lines_next(char **line, line_reader *reader)
{
    FILE *file = reader->source.file;
    int length = 0;
    *line = NULL;
    (void)!fscanf(file, "%1048577[^\r\n]%n", reader->line, &length); /* MAX_LINE_BYTES + 1 */
    reader->line[length] = '\0';
    int end = getc(file), after = end == '\r' ? getc(file) : '\n';
    if (after != '\n')
        (void)ungetc(after, file);
    REQUIRE_OR(FERRY_ERR_IO, !ferror(file), "cannot read %s: %s", reader->path, strerror(errno));
    if (end == EOF && length == 0)
        return FERRY_OK;
    reader->number++;
    REQUIRE_AT(reader, strlen(reader->line) == (size_t)length, "this is not a text file: it has a zero byte");
    REQUIRE_AT(reader, length <= MAX_LINE_BYTES, "the line is longer than %d bytes", MAX_LINE_BYTES);
    blank_no_break_spaces(reader->line);
    *line = trim(reader->line);
    return FERRY_OK;
}

char *next_word(char **line)
{
    char *word = *line + strspn(*line, " \t");
    char *end = word + strcspn(word, " \t");
    *line = *end ? end + 1 : end;
    *end = '\0';
    return *word ? word : NULL;
}

bool word_is(const char *word, const char *expected)
{
    return word && ascii_same(word, expected);
}
