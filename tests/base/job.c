/* Tests finding a process's rank and its job's name, with the variables that each launcher documents. */
#include "support/fixtures.h"

SCENARIO(one_step)
{
    FERRY_REGION("step", "app");
}

/* The shell of a Slurm allocation, whose variables every launcher that is run in it inherits. */
#define IN_SLURM "SLURM_JOB_ID=77 SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1 "
#define SRUN "SLURM_JOB_ID=77 SLURM_STEP_ID=3 SLURM_PROCID=5 SLURM_STEP_NUM_TASKS=8 "

TEST("every launcher's rank 5 has a file of its own, with the job's size and name where those are given")
{
    static const struct {
        const char *variables;
        int ranks;
        const char *job;
    } cases[] = {{IN_SLURM "RANK=5 WORLD_SIZE=8 TORCHELASTIC_RUN_ID=x MASTER_PORT=29", 8, "torchrun x.29"},
                 {"RANK=5 WORLD_SIZE=8 TORCHELASTIC_RUN_ID=none", 8, ""},
                 {"RANK=5 WORLD_SIZE=8 MASTER_ADDR=first", 8, ""},
                 {IN_SLURM "OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=8 PMIX_RANK=5 PMIX_NAMESPACE=12", 8,
                  "Open MPI 12"},
                 {IN_SLURM "MV2_COMM_WORLD_RANK=5 MV2_COMM_WORLD_SIZE=8 MPIRUN_ID=12", 8, "MVAPICH 12"},
                 {IN_SLURM "FLUX_TASK_RANK=5 FLUX_JOB_SIZE=8 FLUX_JOB_ID=f3ET", 8, "Flux f3ET"},
                 {"FLUX_TASK_RANK=5 FLUX_JOB_SIZE=8 FLUX_JOB_ID=f3ET PMI_RANK=5 PMI_SIZE=8", 8, "Flux f3ET"},
                 {IN_SLURM "PALS_RANKID=5 PALS_APID=a-b", 0, "PALS a-b"},
                 {"PALS_RANKID=5 PALS_APID=a-b PMI_RANK=5 PMI_SIZE=8", 8, "PALS a-b"},
                 {"ALPS_APP_PE=5 ALPS_APP_ID=12", 0, "ALPS 12"},
                 {IN_SLURM "PMIX_RANK=5 PMIX_NAMESPACE=prterun-a-1@1", 0, "PMIx prterun-a-1@1"},
                 {SRUN "PMIX_RANK=5 PMIX_NAMESPACE=prterun-a-1@1", 0, "PMIx prterun-a-1@1"},
                 {SRUN "PMIX_RANK=5 PMIX_NAMESPACE=slurm.pmix.77.3", 8, "Slurm 77.3"},
                 {SRUN "PMI_RANK=5 PMI_SIZE=8", 8, "Slurm 77.3"},
                 {SRUN "PALS_RANKID=5 ALPS_APP_PE=5", 8, "Slurm 77.3"},
                 {SRUN "RANK=0 WORLD_SIZE=8 MASTER_ADDR=first", 8, "Slurm 77.3"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SUCCEEDS("rm -f place*.json; %s ferry run --save place.json -- $SELF one_step; ls place.5.json",
                 cases[i].variables);
        json_t *profile = load_json("place.5.json");
        const char *job = json_string_value(json_object_get(profile, "job"));
        EQUAL(json_number_value(json_object_get(profile, "ranks")), cases[i].ranks);
        CONTAINS(format("<%s>", job ? job : ""), format("<%s>", cases[i].job));
    }
}

TEST("a stray RANK makes no process a rank")
{
    const char *cases[] = {"RANK=5", "RANK=5 WORLD_SIZE=8", "RANK=5 MASTER_ADDR=first",
                           "RANK=8 WORLD_SIZE=8 TORCHELASTIC_RUN_ID=x"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CONTAINS(SUCCEEDS("rm -f stray.json; %s ferry run --save stray.json -- $SELF one_step", cases[i]).err,
                 "Ferry profile");
        CHECK(!json_object_get(load_json("stray.json"), "rank"));
    }
}
