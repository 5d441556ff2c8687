/* Making, reading, writing and comparing the call paths of a budget. */
#include "profile/check/call_path.h"

#include "base/line_reader.h"

/* A fingerprint is six digits in base 32, and a checksum four. */
enum { TEXT_BITS = 14, NEIGHBOUR_BITS = 8, DIGIT_BITS = 5, FINGERPRINT_DIGITS = 6, CHECKSUM_DIGITS = 4 };
enum { MAX_FUNCTION_BYTES = 80 };

/* What each part of a frame weighs when two are compared. */
enum { NAME_WEIGHT = 4, TEXT_WEIGHT = 8, NEIGHBOUR_WEIGHT = 1, FRAME_WEIGHT = NAME_WEIGHT + TEXT_WEIGHT + 2 };

static call_path *allocate(int count)
{
    return calloc(1, sizeof(call_path) + (size_t)count * sizeof(path_frame));
}

/* Compilers spell a template's arguments in different ways, so those are left out. */
static const char *plain_name(const char *function)
{
    char name[MAX_FUNCTION_BYTES + 1];
    size_t length = *function ? 1 + strcspn(function + 1, starts_with(function, "operator") ? " " : "<(") : 0;
    length = min_of(length, MAX_FUNCTION_BYTES);
    for (size_t i = 0; i < length; i++) {
        bool is_plain = function[i] > ' ' && function[i] < 0x7F && !strchr("#@", function[i]);
        name[i] = (char)(is_plain ? function[i] : '_');
    }
    name[length] = '\0';
    return string_intern(length == 0 || strcmp(name, ">") == 0 ? "?" : name);
}

static uint8_t neighbour_of(const source_file *file, size_t index, int direction)
{
    do
        index += (size_t)direction;
    while (index < file->lines.count && file->lines.items[index].hash == 0);
    return index < file->lines.count ? (uint8_t)file->lines.items[index].hash : 0;
}

call_path *call_path_of(const call_stack *stack, source_files *sources)
{
    call_path *path = allocate(stack->count);
    for (int i = stack->count; path && i-- > 0;) {
        const ferry_site *site = stack->frames[i];
        const source_file *file = site->line > 0 ? source_file_named(sources, site->file) : NULL;
        path_frame *frame = &path->frames[path->count++];
        size_t index = (size_t)site->line - 1;
        frame->function = plain_name(site->function);
        if (!file || index >= file->lines.count)
            continue;
        frame->text = (uint16_t)(1 + file->lines.items[index].hash % ((1U << TEXT_BITS) - 1));
        frame->above = neighbour_of(file, index, -1);
        frame->below = neighbour_of(file, index, 1);
    }
    return path;
}

static bool read_digits(uint32_t *out, const char **digits, size_t count)
{
    char *end;
    if (strspn(*digits, "0123456789abcdefghijklmnopqrstuvABCDEFGHIJKLMNOPQRSTUV") != count)
        return false;
    *out = (uint32_t)strtoul(*digits, &end, 1 << DIGIT_BITS);
    *digits = end;
    return true;
}

/* `marks` begins with the "@". */
static bool read_fingerprints(call_path *path, uint32_t *checksum, const char *marks)
{
    for (int i = 0; i < path->count; i++) {
        uint32_t bits;
        if (*marks++ != (i == 0 ? '@' : '.') || !read_digits(&bits, &marks, FINGERPRINT_DIGITS))
            return false;
        path->frames[i].text = (uint16_t)(bits >> 2 * NEIGHBOUR_BITS);
        path->frames[i].above = (uint8_t)(bits >> NEIGHBOUR_BITS);
        path->frames[i].below = (uint8_t)bits;
    }
    return !*marks || (*marks++ == ':' && read_digits(checksum, &marks, CHECKSUM_DIGITS) && !*marks);
}

static ferry_status read_frames(call_path *path, uint32_t *checksum, char *words)
{
    const char *word;
    do {
        word = next_word(&words);
        REQUIRE(word && *word != '@' && strcmp(word, ">") != 0 && path->count < MAX_CALLERS,
                "write a call path as `from main > advance`, with at most %d functions", MAX_CALLERS);
        path->frames[path->count++].function = string_intern(word);
    } while ((word = next_word(&words)) && strcmp(word, ">") == 0);
    REQUIRE(!word || (read_fingerprints(path, checksum, word) && !next_word(&words)),
            "\"%.40s\" does not fit the call path before it: remove it, with all that follows", word);
    return FERRY_OK;
}

ferry_status call_path_parse(call_path **out, uint32_t *checksum, char *words)
{
    int most = 1;
    for (const char *c = words; *c && most < MAX_CALLERS; c++)
        most += *c == '>';
    *checksum = CHECKSUM_VALUES;
    REQUIRE_MEMORY(*out = allocate(most));
    ferry_status status = read_frames(*out, checksum, words);
    if (status != FERRY_OK) {
        free(*out);
        *out = NULL;
    }
    return status;
}

static void print_digits(text *out, char before, uint32_t bits, int count)
{
    text_add(out, "%c", before);
    while (count-- > 0)
        text_add(out, "%c", "0123456789abcdefghijklmnopqrstuv"[bits >> count * DIGIT_BITS & 31]);
}

static uint32_t fingerprint_of(const path_frame *frame)
{
    return (uint32_t)frame->text << 2 * NEIGHBOUR_BITS | (uint32_t)frame->above << NEIGHBOUR_BITS |
           frame->below;
}

void call_path_print(text *out, const call_path *path, uint32_t checksum)
{
    for (int i = 0; i < path->count; i++)
        text_add(out, "%s%s ", i ? "> " : "", path->frames[i].function);
    for (int i = 0; i < path->count; i++)
        print_digits(out, i ? '.' : '@', fingerprint_of(&path->frames[i]), FINGERPRINT_DIGITS);
    if (checksum < CHECKSUM_VALUES)
        print_digits(out, ':', checksum, CHECKSUM_DIGITS);
}

uint64_t call_path_hash(const call_path *path)
{
    uint64_t hash = 0;
    for (int i = 0; i < path->count; i++)
        hash =
            hash_mix(hash_mix(hash, (uintptr_t)path->frames[i].function), fingerprint_of(&path->frames[i]));
    return hash;
}

static bool have_same_frames(const call_path *a, const call_path *b, bool compares_text)
{
    for (int i = 0; i < a->count && a->count == b->count; i++)
        if (a->frames[i].function != b->frames[i].function ||
            (compares_text && a->frames[i].text != b->frames[i].text))
            return false;
    return a->count == b->count;
}

bool call_paths_read_alike(const call_path *a, const call_path *b)
{
    return have_same_frames(a, b, true);
}

bool call_paths_are_related(const call_path *a, const call_path *b)
{
    uint16_t last = a->frames[a->count - 1].text;
    return (last && last == b->frames[b->count - 1].text) || have_same_frames(a, b, false);
}

static int weight_in_common(const path_frame *a, const path_frame *b)
{
    int weight = a->function == b->function ? NAME_WEIGHT : 0;
    if (!a->text || !b->text)
        return weight;
    weight += a->text == b->text ? TEXT_WEIGHT : 0;
    return weight ? weight + NEIGHBOUR_WEIGHT * ((a->above == b->above) + (a->below == b->below)) : 0;
}

/* The heaviest common subsequence, so that a wrapper which was added or inlined costs only its own frame. */
double call_path_likeness(const call_path *a, const call_path *b)
{
    int best[MAX_CALLERS + 1] = {0};
    for (int i = 0; i < a->count; i++) {
        int diagonal = 0;
        for (int k = 0; k < b->count; k++) {
            int paired = diagonal + weight_in_common(&a->frames[i], &b->frames[k]);
            diagonal = best[k + 1];
            best[k + 1] = (int)max_of((uint64_t)paired, max_of((uint64_t)best[k], (uint64_t)best[k + 1]));
        }
    }
    return (double)best[b->count] / (FRAME_WEIGHT * (double)max_of((uint64_t)a->count, (uint64_t)b->count));
}
