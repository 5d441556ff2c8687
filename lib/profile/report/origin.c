/* Finding this process's command, date and machine, and writing them as JSON and as text. */
#include "profile/report/origin.h"

#include "base/clock.h"
#include "base/file.h"

#include <sys/utsname.h>
#include <time.h>

enum { NS_PER_SECOND = 1000000000 };

static void add_shell_word(text *out, const char *word)
{
    if (*word && !strpbrk(word, " \t\n\"'\\$`&|;<>()[]{}*?#~!")) {
        text_add(out, "%s", word);
        return;
    }
    text_add(out, "'");
    for (; *word; word++)
        text_add_bytes(out, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    text_add(out, "'");
}

static void add_command(text *out)
{
    SCOPED_TEXT(words); /* each ends in a zero byte */
    (void)file_read(&words, "/proc/self/cmdline", SIZE_MAX);
    for (size_t at = 0; at < words.bytes.count; at += strlen(words.bytes.items + at) + 1) {
        text_add(out, "%s", at > 0 ? " " : "");
        add_shell_word(out, words.bytes.items + at);
    }
}

uint64_t origin_epoch_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec - (clock_ns() - clock_origin_ns());
}

/* By counting days, because gmtime_r takes a lock in glibc that a fork could leave held, and fixes the time
 * zone of a program that has not chosen one yet. */
static void print_date(text *out, uint64_t seconds)
{
    enum { DAY = 86400 };
    unsigned year = 1970, month = 1, day = (unsigned)(seconds / DAY), second = (unsigned)(seconds % DAY);
    for (;;) {
        bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        const unsigned lengths[] = {31, 28U + is_leap, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
        if (day < lengths[month - 1])
            break;
        day -= lengths[month - 1];
        year += month == 12;
        month = month % 12 + 1;
    }
    text_add(out, "%u-%02u-%02uT%02u:%02u:%02uZ", year, month, day + 1, second / 3600, second / 60 % 60,
             second % 60);
}

file_origin origin_of_process(void)
{
    file_origin out = {.job = job_name_get()};
    SCOPED_TEXT(command);
    SCOPED_TEXT(date);
    struct utsname system;
    add_command(&command);
    print_date(&date, origin_epoch_ns() / NS_PER_SECOND);
    escape_for_terminal(out.command, sizeof out.command, text_string(&command));
    escape_for_terminal(out.started, sizeof out.started, text_string(&date));
    escape_for_terminal(out.machine, sizeof out.machine, uname(&system) == 0 ? system.nodename : "");
    return out;
}

static void write_known(json_writer *json, const char *key, const char *value)
{
    if (*value)
        json_write_string(json, key, value);
}

void origin_write(json_writer *json, const file_origin *from)
{
    write_known(json, "job", from->job.string);
    write_known(json, "command", from->command);
    write_known(json, "started", from->started);
    write_known(json, "machine", from->machine);
}

void origin_print(text *out, const file_origin *from)
{
    if (!*from->started)
        return;
    text_add(out, "%s%s, started %s on %s%s", *from->command ? from->command : "?",
             from->has_other_commands ? " and other commands" : "", from->started,
             *from->machine ? from->machine : "?", from->has_other_machines ? " and other machines" : "");
}
