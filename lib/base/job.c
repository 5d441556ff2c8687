/* Finding this process's rank and its job's name from what the launcher left, without calling MPI. */
#include "base/job.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/settings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/** The names of one launcher's variables; NULL where it has none. */
typedef struct launcher {
    const char *title;
    const char *rank, *size, *local_rank, *local_size;
    const char *job, *step;                      /* together, their values name the job */
    bool (*started_us)(const struct launcher *); /* where the rank's variable alone does not prove it */
    void (*add_job)(text *name);                 /* where no variable names the job */
} launcher;

static const char *value_of(const char *variable)
{
    const char *value = variable ? getenv(variable) : NULL;
    return value && *value ? value : NULL;
}

static int64_t number_in(const char *variable, int64_t otherwise)
{
    const char *value = value_of(variable);
    uint64_t number;
    return value && parse_amount(&number, value, false) == FERRY_OK && number <= INT32_MAX ? (int64_t)number
                                                                                           : otherwise;
}

/* Anything may set a variable as plain as RANK. */
static bool is_torchrun(const launcher *row)
{
    return value_of(row->job) && number_in(row->rank, 0) < number_in(row->size, 0);
}

static bool is_like_torchrun(const launcher *row)
{
    return value_of("MASTER_ADDR") && number_in(row->rank, 0) < number_in(row->size, 0);
}

static bool has_local_rank(const launcher *row)
{
    return value_of(row->local_rank);
}

/* srun's MPI plugins set other launchers' variables too, but Slurm's own say more. */
static bool is_not_srun(const launcher *row)
{
    int64_t tasks = number_in("SLURM_STEP_NUM_TASKS", 0);
    return tasks < 2 || number_in(row->size, tasks) != tasks ||
           number_in(row->rank, -1) != number_in("SLURM_PROCID", -1);
}

static bool is_not_slurm_pmix(const launcher *row)
{
    return !value_of(row->job) || !starts_with(value_of(row->job), "slurm.pmix.");
}

/* A batch script has SLURM_PROCID=0 too, but only srun gives the size of a step. */
static bool is_not_batch_script(const launcher *row)
{
    return value_of(row->size) || number_in(row->rank, 0) > 0;
}

/* The file `name` of a process in /proc, or nothing. */
static void read_proc(text *out, long process, const char *name)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%ld/%s", process, name);
    text_clear(out);
    (void)file_read(out, path, SIZE_MAX);
}

/* Hydra names a job only over PMI, which is MPI's to speak. But on every machine the ranks descend from a
 * proxy whose command line has the host and port of their mpiexec. */
static void add_hydra_job(text *name)
{
    static const char flag[] = "--control-port", parent_key[] = "\nPPid:";
    SCOPED_TEXT(file);
    for (long process = getppid(); process > 0;) {
        read_proc(&file, process, "cmdline");
        const char *found = memmem(text_string(&file), file.bytes.count, flag, sizeof flag);
        if (found && strstr(text_string(&file), "hydra_pmi_proxy")) {
            text_add(name, "%s", found + sizeof flag);
            return;
        }
        read_proc(&file, process, "status");
        found = strstr(text_string(&file), parent_key);
        process = found ? strtol(found + strlen(parent_key), NULL, 10) : 0;
    }
}

/* In order of precedence. A launcher inherits the variables of the one that started it, as mpirun does those
 * of a Slurm job, so each comes before those that it is usually run inside. */
static const launcher launchers[] = {
    {.title = "torchrun",
     .rank = "RANK",
     .size = "WORLD_SIZE",
     .local_rank = "LOCAL_RANK",
     .local_size = "LOCAL_WORLD_SIZE",
     .job = "TORCHELASTIC_RUN_ID",
     .step = "MASTER_PORT",
     .started_us = is_torchrun},
    {.title = "Open MPI",
     .rank = "OMPI_COMM_WORLD_RANK",
     .size = "OMPI_COMM_WORLD_SIZE",
     .local_rank = "OMPI_COMM_WORLD_LOCAL_RANK",
     .local_size = "OMPI_COMM_WORLD_LOCAL_SIZE",
     .job = "PMIX_NAMESPACE"},
    {.title = "Hydra",
     .rank = "PMI_RANK",
     .size = "PMI_SIZE",
     .local_rank = "MPI_LOCALRANKID",
     .local_size = "MPI_LOCALNRANKS",
     .started_us = has_local_rank,
     .add_job = add_hydra_job},
    {.title = "MVAPICH",
     .rank = "MV2_COMM_WORLD_RANK",
     .size = "MV2_COMM_WORLD_SIZE",
     .local_rank = "MV2_COMM_WORLD_LOCAL_RANK",
     .local_size = "MV2_COMM_WORLD_LOCAL_SIZE",
     .job = "MPIRUN_ID"},
    {.title = "Flux",
     .rank = "FLUX_TASK_RANK",
     .size = "FLUX_JOB_SIZE",
     .local_rank = "FLUX_TASK_LOCAL_ID",
     .job = "FLUX_JOB_ID"},
    {.title = "PALS",
     .rank = "PALS_RANKID",
     .size = "PMI_SIZE",
     .local_rank = "PALS_LOCAL_RANKID",
     .local_size = "PALS_LOCAL_SIZE",
     .job = "PALS_APID",
     .started_us = is_not_srun},
    {.title = "ALPS",
     .rank = "ALPS_APP_PE",
     .size = "PMI_SIZE",
     .job = "ALPS_APP_ID",
     .started_us = is_not_srun},
    {.title = "PMI", .rank = "PMI_RANK", .size = "PMI_SIZE", .started_us = is_not_srun},
    {.title = "PMIx", .rank = "PMIX_RANK", .job = "PMIX_NAMESPACE", .started_us = is_not_slurm_pmix},
    {.title = "Slurm",
     .rank = "SLURM_PROCID",
     .size = "SLURM_STEP_NUM_TASKS",
     .local_rank = "SLURM_LOCALID",
     .job = "SLURM_JOB_ID",
     .step = "SLURM_STEP_ID",
     .started_us = is_not_batch_script},
    {.title = "torch.distributed",
     .rank = "RANK",
     .size = "WORLD_SIZE",
     .local_rank = "LOCAL_RANK",
     .local_size = "LOCAL_WORLD_SIZE",
     .started_us = is_like_torchrun},
};

static const launcher *find_launcher(void)
{
    for (const launcher *row = launchers; row < launchers + COUNT_OF(launchers); row++)
        if (number_in(row->rank, -1) >= 0 && (!row->started_us || row->started_us(row)))
            return row;
    return NULL;
}

static job_position position_from(const launcher *row)
{
    if (!row)
        return (job_position){0};
    return (job_position){.rank = number_in(row->rank, 0),
                          .size = number_in(row->size, -1),
                          .local_rank = number_in(row->local_rank, 0),
                          .local_size = number_in(row->local_size, 0)};
}

job_position job_position_get(void)
{
    return position_from(find_launcher());
}

static void add_launcher_name(text *name, const launcher *row)
{
    SCOPED_TEXT(job);
    const char *id = value_of(row->job), *step = value_of(row->step);
    if (row->add_job)
        row->add_job(&job);
    else if (id && strcmp(id, "none") != 0) /* torchrun's default, for every job */
        text_add(&job, "%s%s%s", id, step ? "." : "", step ? step : "");
    if (job.bytes.count > 0)
        text_add(name, "%s %s", row->title, text_string(&job));
}

/* A fork inherits the clock's origin, and a program that is started inherits the variables. */
static void add_serial_name(text *name)
{
    if (value_of(JOB_VARIABLE))
        text_add(name, "run %s", value_of(JOB_VARIABLE));
    else if (value_of(OWNER_VARIABLE))
        text_add(name, "process %s", value_of(OWNER_VARIABLE));
    else
        text_add(name, "process at %" PRIx64, clock_origin_ns());
}

job_name job_name_get(void)
{
    const launcher *row = find_launcher();
    job_position place = position_from(row);
    SCOPED_TEXT(name);
    if (row && has_other_ranks(place))
        add_launcher_name(&name, row);
    /* On several machines, each may have a `ferry run` of its own in front of the launcher. */
    bool is_in_one_run = place.local_size == place.size && value_of(JOB_VARIABLE);
    if (!has_other_ranks(place) || (name.bytes.count == 0 && is_in_one_run))
        add_serial_name(&name);
    job_name out;
    escape_for_terminal(out.string, sizeof out.string, text_string(&name));
    return out;
}
