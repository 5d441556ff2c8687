/* Finding this process's MPI rank from the launcher's environment variables, without calling MPI. */
#include "base/job.h"

#include "base/number.h"

#include <stdlib.h>
#include <string.h>

/* In order of precedence. Slurm follows the MPI launchers, since an mpirun inside a batch job inherits
 * Slurm's variables. Only srun sets SLURM_STEP_NUM_TASKS. */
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
            return (job_position){.rank = rank,
                                  .size = number_in(launchers[i].size, -1),
                                  .local_rank = number_in(launchers[i].local_rank, 0),
                                  .local_size = number_in(launchers[i].local_size, 0)};
    }
    return (job_position){0};
}
