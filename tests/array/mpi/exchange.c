/* Tests MPI support by running tests/programs/ranks.c and examples/heat under mpirun: halo exchange,
 * migration, all-reduce, and per-rank profiles and budgets. */
#include "support/fixtures.h"

#define NEEDS_MPI() \
    SKIP_UNLESS(is_built("tests/ranks") && shell("command -v mpirun").status == 0, "built without MPI")

/* The mpirun command. The OMPI_ variables let a test run as root and on few cores, and keep its traffic on
 * this machine. Leak detection is off: Open MPI leaks in modules that it unloads, which no suppression can
 * name. */
static const char *mpirun(int ranks)
{
    return format("LSAN_OPTIONS=detect_leaks=0 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 "
                  "OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_btl=self,vader "
                  "OMPI_MCA_pml=ob1 OMPI_MCA_btl_vader_single_copy_mechanism=none timeout 120 mpirun -n %d",
                  ranks);
}

/* How many kinds of MPI to test. Only sim can simulate both a host-staged and a CUDA-aware MPI. */
static int kinds_of_mpi(void)
{
    return on_backend("sim") ? 2 : 1;
}

static double figure_of(json_t *profile, const char *kind, const char *path, const char *key)
{
    return transfer_row(profile, kind, path) ? number_in(transfer_row(profile, kind, path), key) : 0;
}

TEST("halos, migrating particles and lent buffers arrive, on 1, 2 and 3 ranks and with either kind of MPI")
{
    NEEDS_MPI();
    for (int aware = 0; aware < kinds_of_mpi(); aware++)
        for (int ranks = 1; ranks <= 3; ranks++) {
            outcome result = SUCCEEDS("%s ferry run --cuda-aware-mpi %s --save run.%%r.json -- "
                                      "$BUILD/tests/ranks buffer halos migration",
                                      mpirun(ranks), aware ? "yes" : "no");
            EQUAL(occurrences(result.out, " passed\n"), 3 * ranks);
            json_t *profile = load_json("run.0.json");
            bool stages = !aware && !on_backend("host");
            EQUAL(figure_of(profile, "to_host", "later", "bytes"), stages ? 48 : 0);
            EQUAL(figure_of(profile, "to_device", "later", "bytes"), stages ? 48 : 0);
            EQUAL(figure_of(profile, "wait", "later", "count"), aware ? 2 : 0);
            EQUAL(figure_of(profile, kind_here(FERRY_TO_HOST) == FERRY_TO_HOST ? "to_host" : "host_copy",
                            "nobody leaves", "count"),
                  1);
            CHECK(!region_row(profile, "later/ferry.comm.buffer_begin/ferry.alloc.allocate"));
            if (stages)
                EQUAL(figure_of(profile, "to_host", "later", "line"),
                      line_with("tests/programs/ranks.c", "/[*] lent"));
        }
}

TEST("mismatched sizes, types or neighbours are an error on every rank, and no hang")
{
    NEEDS_MPI();
    EQUAL(occurrences(SUCCEEDS("%s $BUILD/tests/ranks mismatches", mpirun(3)).out, " passed\n"), 3);
}

TEST("GMRES and Newton's method solve a system whose ranks have different sizes, and complex numbers add up")
{
    NEEDS_MPI();
    EQUAL(occurrences(SUCCEEDS("%s $BUILD/tests/ranks solvers", mpirun(3)).out, " passed\n"), 3);
}

TEST("an all-reduce compares unsigned integers as such, and their sums wrap")
{
    NEEDS_MPI();
    for (int aware = 0; aware < kinds_of_mpi(); aware++)
        EQUAL(occurrences(SUCCEEDS("FERRY_CUDA_AWARE_MPI=%s %s $BUILD/tests/ranks unsigned",
                                   aware ? "yes" : "no", mpirun(2))
                              .out,
                          " passed\n"),
              2);
}

TEST("a message and an all-reduce of more than 2 GiB arrive")
{
    NEEDS_MPI();
    SKIP_UNLESS(on_backend("cuda") || getenv("FERRY_TEST_LARGE"), "it needs 16 GiB: set FERRY_TEST_LARGE=1");
    EQUAL(occurrences(SUCCEEDS("%s $BUILD/tests/ranks large", mpirun(2)).out, " passed\n"), 2);
}

TEST("the heat example gives one answer on 1, 2 and 4 ranks, explicitly and by distributed CG")
{
    NEEDS_MPI();
    for (int is_implicit = 0; is_implicit < 2; is_implicit++) {
        double alone = 0;
        for (int ranks = 1; ranks <= 4; ranks *= 2) {
            json_t *result = parse_json(
                SUCCEEDS("%s $BUILD/examples/heat %s", mpirun(ranks), is_implicit ? "--implicit" : "").out);
            alone = ranks == 1 ? number_in(result, "norm") : alone;
            NEAR(number_in(result, "norm"), alone, is_implicit ? 1e-10 : 1e-13);
            CHECK(number_in(result, "relative_error") < (is_implicit ? 1e-9 : 1e-13));
        }
    }
}

TEST("ranks keep their own files, one prints, the staged bytes are the halos', and the job merges into one "
     "report")
{
    NEEDS_MPI();
    outcome job = SUCCEEDS("mkdir heat; %s ferry run --cuda-aware-mpi no --save heat/run.json --trace "
                           "heat/run.trace -- $BUILD/examples/heat",
                           mpirun(4));
    EQUAL(occurrences(job.err, "Ferry profile"), 1);
    for (int rank = 0; rank < 4; rank++) {
        json_t *profile = load_json(format("heat/run.%d.json", rank));
        double neighbours = rank == 0 || rank == 3 ? 1 : 2, bytes = 100 * neighbours * 250 * sizeof(double);
        EQUAL(figure_of(profile, "to_host", "step", "bytes"), on_backend("host") ? 0 : bytes);
        EQUAL(figure_of(profile, "to_device", "step", "bytes"), on_backend("host") ? 0 : bytes);
        EQUAL(number_in(region_row(profile, "step/ferry.comm.exchange_begin"), "messages"), 100 * neighbours);
        EQUAL(number_in(region_row(profile, "step"), "message_bytes"), bytes);
        EQUAL(calls_of(profile, "step/ferry.comm.exchange_end/ferry.comm.wait"), 100);
    }
    const char *report = SUCCEEDS("ferry report heat/run.*.json").out;
    CONTAINS(report, "Ferry profile of 4 ranks");
    CONTAINS(report, "Placed on ");
    CHECK(json_array_size(parse_json(SUCCEEDS("ferry merge heat/run.*.trace").out)) > 4000);
    CONTAINS(shell("tr -d '\\n' <heat/run.0.trace >joined.trace; ferry merge joined.trace").err,
             "as this Ferry writes it");
}

TEST("budgets hold per rank, and record the kind of MPI, which sim then plays")
{
    NEEDS_MPI();
    SKIP_UNLESS(on_backend("sim"), "only sim can play both kinds of MPI");
    SUCCEEDS("%s ferry run -o none --cuda-aware-mpi yes --write-budget aware.budget -- $BUILD/examples/heat",
             mpirun(3));
    CONTAINS(read_file("aware.1.budget"), "\nmpi cuda-aware\n");
    CONTAINS(read_file("aware.1.budget"), "\n    allow wait count 1 every step from ");
    EQUAL(occurrences(
              SUCCEEDS("%s ferry run -o none --budget aware.budget -- $BUILD/examples/heat", mpirun(3)).err,
              "holds"),
          1);
    CONTAINS(shell("%s ferry run -o none --cuda-aware-mpi no --budget aware.budget -- $BUILD/examples/heat",
                   mpirun(3))
                 .err,
             "is for `mpi cuda-aware`, and this run had `mpi staged`: see --cuda-aware-mpi");
    SUCCEEDS("%s ferry run --budget \"$SOURCE\"/tests/samples/budget-1-mpi.budget -- $BUILD/examples/heat",
             mpirun(2));
    write_file("edge.budget", "ferry-budget 1\nmpi staged\nregion step\nallow any reason mpi each 2000\n");
    outcome result = shell("%s ferry run -o none --budget edge.budget -- $BUILD/examples/heat", mpirun(3));
    EQUAL(result.status, 3);
    CONTAINS(result.err, "FAILED on rank 1");
    EQUAL(occurrences(result.err, "FAILED"), 1);
}

TEST("a rank is read from Open MPI, PMI or Slurm, but a batch script is none")
{
    const char *launchers[] = {"OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=8 SLURM_PROCID=0",
                               "PMI_RANK=5 PMI_SIZE=8", "SLURM_PROCID=5 SLURM_STEP_NUM_TASKS=8"};
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        CHECK(!*SUCCEEDS("rm -f job.5.json; %s ferry run --save job.json -- $BUILD/examples/relax",
                         launchers[i])
                    .err);
        EQUAL(number_in(load_json("job.5.json"), "ranks"), 8);
    }
    SUCCEEDS("SLURM_PROCID=0 SLURM_NTASKS=8 ferry run --save job.json -- $BUILD/examples/relax && test -f "
             "job.json");
}

TEST("ranks that OpenMP binds to the same cores get a warning, and others none")
{
    NEEDS_MPI();
    const char *warning = "OpenMP binds several ranks to the same cores";
    CONTAINS(
        SUCCEEDS("OMP_PROC_BIND=true %s --bind-to none ferry run -- $BUILD/tests/ranks halos", mpirun(2)).err,
        warning);
    LACKS(SUCCEEDS("OMP_PROC_BIND=true %s ferry run -- $BUILD/tests/ranks halos", mpirun(1)).err, warning);
}
