#include "base/job.h"

#include "base/file.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Slurm comes last, since mpirun inside a batch job inherits its variables. Only srun sets the step's size.
 */
static const struct {
    const char *rank, *size, *local_rank, *local_size;
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
     "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", ""},
    {"PMIX_RANK", "", "", ""},
};

static int64_t number_in(const char *variable, int64_t otherwise)
{
    const char *value = getenv(variable);
    uint64_t number;
    return value && parse_amount(&number, value, false) == FERRY_OK && number <= INT32_MAX ? (int64_t)number
                                                                                           : otherwise;
}

job_position job_position_get(void)
{
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        int64_t rank = number_in(launchers[i].rank, -1);
        bool is_batch_script =
            strcmp(launchers[i].rank, "SLURM_PROCID") == 0 && rank == 0 && !getenv(launchers[i].size);
        if (rank >= 0 && !is_batch_script)
            return (job_position){rank, number_in(launchers[i].size, -1),
                                  number_in(launchers[i].local_rank, 0),
                                  number_in(launchers[i].local_size, 0)};
    }
    return (job_position){0};
}

bool pattern_has(const char *pattern, char letter)
{
    for (; (pattern = strchr(pattern, '%')) && pattern[1]; pattern += 2)
        if (pattern[1] == letter)
            return true;
    return false;
}

ferry_status pattern_check(const char *pattern)
{
    REQUIRE(pattern && *pattern, "the path is empty");
    for (int letter = 'a'; letter <= 'z'; letter++)
        REQUIRE(letter == 'p' || letter == 'r' || !pattern_has(pattern, (char)letter),
                "%%%c means nothing in a path: %%p is the process id, %%r the rank and %%%% a percent sign",
                letter);
    return FERRY_OK;
}

void path_add_number(text *path, int64_t number)
{
    const char *whole = text_string(path), *name = strrchr(whole, '/'), *dot = strrchr(whole, '.');
    if (!dot || dot <= (name ? name + 1 : whole))
        dot = whole + strlen(whole);
    text numbered = {.failed = path->failed};
    text_add(&numbered, "%.*s.%" PRId64 "%s", (int)(dot - whole), whole, number, dot);
    text_free(path);
    *path = numbered;
}

ferry_status path_expand(text *out, const char *pattern)
{
    REQUIRE(pattern && *pattern, "the path is empty");
    job_position place = job_position_get();
    for (const char *c = pattern; *c; c++) {
        if (*c != '%' || !c[1] || !strchr("pr%", c[1]))
            text_add(out, "%c", *c);
        else if (*++c == '%')
            text_add(out, "%%");
        else
            text_add(out, "%" PRId64, *c == 'p' ? (int64_t)getpid() : place.rank);
    }
    if (has_other_ranks(place) && !pattern_has(pattern, 'p') && !pattern_has(pattern, 'r') &&
        !file_is_stream(text_string(out)))
        path_add_number(out, place.rank);
    REQUIRE_MEMORY(!out->failed);
    return FERRY_OK;
}

void pattern_add_absolute(text *out, const char *pattern)
{
    SCOPED_TEXT(folder);
    text_add_folder_of(&folder, pattern);
    for (const char *c = text_string(&folder); *c; c++)
        text_add(out, "%s%c", *c == '%' ? "%" : "", *c);
    text_add(out, "%s", pattern);
}

int background_thread_start(pthread_t *out, void *(*run)(void *))
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(out, NULL, run, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}
