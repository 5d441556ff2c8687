/* Tests dumping arrays to .npy files and comparing a later run with them. NumPy is the independent reader and
 * writer of the format. */
#include "support/fixtures.h"

#include <pthread.h>

static void configure(const char *dump, const char *compare, double rtol)
{
    OK(ferry_configure_dumps(&(ferry_dump_options){sizeof(ferry_dump_options), dump, compare, rtol}));
}

TEST("dumps are off until enabled, break no guard, and a later comparison names what differs")
{
    ferry_array *field = array_of(FERRY_F64, SHAPE(2, 3), (double[]){1, 2, NAN, 4, 5, 6});
    ferry_array *drifted = array_of(FERRY_F32, SHAPE(2, 3), (double[]){1, 2.001, NAN, 4, 5.5, 9});
    OK(ferry_dump("field", 3, NULL));
    ferry_counter *counted = counter();
    OK(ferry_guard_push(ALL_KINDS, FERRY_GUARD_FORBID));
    configure("dumps/first", NULL, 0);
    OK(ferry_dump("field", 3, field));
    OK(ferry_dump("../a b", 0, field));
    configure(NULL, "dumps/first", 0.01);
    OK(ferry_dump("field", 3, field));
    configure(NULL, "dumps/first", 0.01);
    FAILS(FERRY_ERR_MISMATCH,
          "at step 3, 2 elements differ. The first: field[1,1] is 5.5, not 5. The worst: field[1,2] is 9, "
          "not 6",
          ferry_dump("field", 3, drifted));
    configure(NULL, "dumps/first", 0.01);
    FAILS(FERRY_ERR_MISMATCH, "field is f64[6], but was dumped as f64[2,3]",
          ferry_dump("field", 3, zeros(FERRY_F64, SHAPE(6))));
    FAILS(FERRY_ERR_IO, "field.000004.npy", ferry_dump("field", 4, field));
    EQUAL(ferry_counter_count(counted, ALL_KINDS), 0);
    CONTAINS(SUCCEEDS("ls dumps/first").out, "%2E%2E%2Fa%20b.000000.npy");
    FAILS(FERRY_ERR_ARGUMENT, "would overwrite",
          ferry_configure_dumps(&(ferry_dump_options){sizeof(ferry_dump_options), "same", "same"}));
}

TEST("a name that is dumped twice in a step is compared turn by turn, and no more often than it was dumped")
{
    ferry_array *stages[] = {VECTOR(FERRY_F64, 1), VECTOR(FERRY_F64, 2)};
    for (int compares = 0; compares < 2; compares++) {
        configure(compares ? NULL : "stages", compares ? "stages" : NULL, 0);
        for (int stage = 0; stage < 2; stage++)
            for (int step = 0; step < 2; step++)
                OK(ferry_dump("u", step, stages[stage]));
    }
    CONTAINS(SUCCEEDS("LC_ALL=C ls stages").out,
             "u.000000.2.npy\nu.000000.npy\nu.000001.2.npy\nu.000001.npy\n");
    configure(NULL, "stages", 0);
    OK(ferry_dump("u", 0, stages[0]));
    FAILS(FERRY_ERR_MISMATCH, "at step 0, u[0] is 1, not 2 (dump 2 of that name in the step)",
          ferry_dump("u", 0, stages[0]));
    FAILS(FERRY_ERR_IO, "u.000000.3.npy", ferry_dump("u", 0, stages[0]));
}

TEST("NumPy opens a dump of every type, and Ferry reads what NumPy saves")
{
    SKIP_UNLESS(shell("python3 -c 'import numpy'").status == 0, "NumPy is not installed");
    ferry_array *live, *matrix = array_of(FERRY_F64, SHAPE(2, 3), (double[]){0, 1, 2, 3, 4, 5});
    OK(ferry_counted(&live, matrix, VECTOR(FERRY_I64, 1)));
    configure("numpy", NULL, 0);
    for (int dtype = 0; dtype < DTYPES; dtype++)
        OK(ferry_dump("typed", dtype, VECTOR((ferry_dtype)dtype, 7, 200)));
    OK(ferry_dump("typed", 7, kept(live)));
    OK(ferry_dump("typed", 8, zeros(FERRY_F64, 0, NULL)));
    CONTAINS(SUCCEEDS("cd numpy; python3 -c 'import glob, numpy as n; print([(a.dtype.name, a.tolist()) for "
                      "a in map(n.load, sorted(glob.glob(\"*\")))]);"
                      "n.save(\"m.000000.npy\", n.asfortranarray(n.arange(6).reshape(2, "
                      "3).astype(\">f8\"))); n.save(\"m.000001.npy\", n.ones(2, n.half))'")
                 .out,
             "[('float32', [7.0, 200.0]), ('float64', [7.0, 200.0]), ('int32', [7, 200]), ('int64', [7, "
             "200]), ('uint32', [7, 200]), "
             "('uint64', [7, 200]), ('uint8', [7, 200]), ('float64', [[0.0, 1.0, 2.0]]), ('float64', 0.0)]");
    configure(NULL, "numpy", 0);
    OK(ferry_dump("m", 0, matrix));
    OK(ferry_dump("m", 1, VECTOR(FERRY_F64, 1, 1)));
    configure(NULL, "numpy", 0);
    FAILS(FERRY_ERR_MISMATCH, "m[1] is 2, not 1", ferry_dump("m", 1, VECTOR(FERRY_F32, 1, 2)));
}

TEST("the stored sample compares, and a damaged or newer dump is refused")
{
    const char *cases[][2] = {{"head -c 150", "needs 48 bytes, but it has 22"},
                              {"head -c 20", "cut short"},
                              {"sed s/NUMPY./NUMPY\\\\x09/", "version 9"},
                              {"sed 's/(2, 3), }    /(999999,999999)}/'", "needs 7999984000008 bytes"},
                              {"tail -c 99", "not a .npy file"}};
    ferry_array *matrix = array_of(FERRY_F64, SHAPE(2, 3), (double[]){0, 1, 2, 3, 4, 5});
    configure(NULL, format("%s/tests/samples", getenv("SOURCE")), 0);
    OK(ferry_dump("dump", 1, matrix));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        configure(NULL, ".", 0);
        SUCCEEDS("LC_ALL=C %s $SOURCE/tests/samples/dump.000001.npy >bad.000000.npy", cases[i][0]);
        FAILS(FERRY_ERR_FORMAT, cases[i][1], ferry_dump("bad", 0, matrix));
    }
}

TEST("the Landau example on this backend agrees with its dump from the host, within a tolerance only")
{
    const char *program = "$BUILD/examples/landau --particles 16384 --steps 80";
    CONTAINS(SUCCEEDS("ferry run -o none --backend host --dump landau -- %s", program).err,
             "dumped 80 arrays");
    CONTAINS(SUCCEEDS("ferry run -o none --compare landau --atol 1e-10 -- %s", program).err,
             "80 of 80 arrays agree");
    outcome changed =
        shell("ferry run -o none --compare landau --atol 1e-10 -- %s --particles 16000", program);
    EQUAL(changed.status, 1);
    EQUAL(shell("ferry run -o none --compare landau -- $BUILD/examples/relax").status,
          3); /* relax calls no ferry_dump, so nothing is compared */
    CONTAINS(changed.err, "the first difference from the dump: at step 0, ");
}

TEST("a comparison fails also through a script, or if the run is shorter, and never overwrites its reference")
{
    const char *program = "$BUILD/examples/landau --particles 1024", *script = "sh -c '\"$@\"; true' script";
    SUCCEEDS("ferry run --dump gold -- %s %s --steps 5", script, program);
    const char *files = SUCCEEDS("cksum gold/*").out;
    outcome shorter =
        shell("ferry run -o detailed --compare gold --atol 1e-10 -- %s %s --steps 2", script, program);
    CONTAINS(shorter.err, "2 of 2 arrays agree");
    EQUAL(shorter.status, 3);
    CONTAINS(shorter.err, "did not reach 3 arrays");
    CONTAINS(shorter.err, "the first being field.000002.npy");
    CONTAINS(shorter.err, "ferry.sync.dump");
    EQUAL(shell("ferry run --compare gold -- %s %s --particles 2048", script, program).status, 3);
    outcome onto = shell("ferry run --compare gold --dump ./gold/ -- %s --particles 2048", program);
    EQUAL(onto.status, 3);
    CONTAINS(onto.err, "would overwrite");
    CONTAINS(SUCCEEDS("cksum gold/*").out, files);
}

TEST("a check is judged once, whether the command, a script or an outer run asks for it")
{
    const char
        *landau = "sh -c '$BUILD/examples/landau --particles 1024 --steps 3; true'",
        *planted =
            "env FERRY_BACKEND=sim FERRY_BUDGET=$SOURCE/examples/relax.budget $BUILD/examples/relax-planted";
    SUCCEEDS("ferry run --dump three -- %s", landau);
    SUCCEEDS("ferry run --compare three --atol 1e-10 -- ferry run -o none -- %s", landau);
    EQUAL(shell("ferry run --dump fresh --compare ./fresh -- %s", landau).status, 3);
    EQUAL(shell("ferry run --dump unused -- %s", planted).status, 3);
    SUCCEEDS("FERRY_GUARD=step=lgo ferry run --backend sim --guard step=log -- $BUILD/examples/relax");
}

/* Dumps the step's number for $STEPS steps, under the name $NAME, and ignores the statuses. */
SCENARIO(dumps_steps)
{
    const char *steps = getenv("STEPS"), *name = getenv("NAME");
    open_context();
    for (int step = 0; steps && step < strtol(steps, NULL, 10); step++)
        (void)ferry_dump(name ? name : "u", step, VECTOR(FERRY_F64, step));
}

static outcome run_steps(const char *variables, const char *flags)
{
    return shell("%s ferry run -o none %s -- $SELF dumps_steps", variables, flags);
}

TEST("a new dump removes the files of the previous one, and none of the user's")
{
    EQUAL(run_steps("STEPS=5", "--dump reused").status, 0);
    SUCCEEDS("cd reused; echo mine >notes.txt; cp u.000000.npy grid.npy; cp u.000001.npy mine.000001.npy;"
             "touch -d yesterday u.000002.npy");
    EQUAL(run_steps("STEPS=2", "--dump reused").status, 0);
    CHECK(strcmp(SUCCEEDS("LC_ALL=C ls reused").out,
                 "grid.npy\nmine.000001.npy\nnotes.txt\nu.000000.npy\nu.000001.npy\nu.000002.npy\n") == 0);
    SUCCEEDS("cp -r reused copied");
    EQUAL(run_steps("STEPS=2", "--compare copied").status, 0);
    outcome longer = run_steps("STEPS=3", "--compare copied");
    EQUAL(longer.status, 3);
    CONTAINS(longer.err, "u.000002.npy was there before");
    write_file("reused/u.000003.npy", "mine");
    EQUAL(run_steps("STEPS=4", "--dump reused").status, 3);
    CHECK(strcmp(read_file("reused/u.000003.npy"), "mine") == 0);
}

TEST("a folder without an index compares whole, and its files take no part after a new dump")
{
    EQUAL(run_steps("STEPS=4", "--dump bare").status, 0);
    SUCCEEDS("rm bare/.ferry-dump");
    EQUAL(run_steps("STEPS=4", "--compare bare").status, 0);
    EQUAL(shell("STEPS=3 FERRY_COMPARE=bare $SELF dumps_steps").status, 3);
    EQUAL(shell("STEPS=2 FERRY_DUMP=bare $SELF dumps_steps").status, 0);
    EQUAL(run_steps("STEPS=2", "--compare bare").status, 0);
    EQUAL(run_steps("STEPS=4", "--compare bare").status, 3);
    EQUAL(run_steps("STEPS=0", "--dump bare").status, 3);
    EQUAL(run_steps("STEPS=2", "--compare bare").status, 0);
}

TEST("the programs of one run share a dump, but not a name")
{
    const char *both = "sh -c 'NAME=a $SELF dumps_steps; NAME=$SECOND $SELF dumps_steps; true'";
    SUCCEEDS("export STEPS=2 SECOND=b; ferry run --dump pair %s && ferry run --compare pair %s", both, both);
    CONTAINS(run_steps("STEPS=2 NAME=a", "--compare pair").err, "2 arrays of");
    outcome twice = shell("STEPS=2 SECOND=a ferry run --dump pair %s", both);
    EQUAL(twice.status, 3);
    CONTAINS(twice.err, "has written a.000000.npy already");
}

static outcome run_rank(int rank, int ranks, const char *flags)
{
    return run_steps(format("STEPS=1 PMI_RANK=%d PMI_SIZE=%d", rank, ranks), flags);
}

TEST("a job is not compared with what a job of another size left")
{
    EQUAL(run_steps("STEPS=1", "--dump ranked").status, 0);
    EQUAL(run_rank(2, 3, "--dump ranked").status, 0);
    for (int rank = 0; rank < 2; rank++)
        EQUAL(run_rank(rank, 2, "--dump ranked").status, 0);
    EQUAL(run_rank(1, 2, "--compare ranked").status, 0);
    CONTAINS(run_rank(2, 3, "--compare ranked").err, "was dumped by 2 ranks, and this job has 3");
    EQUAL(run_steps("STEPS=1", "--compare ranked").status, 3);
    EQUAL(run_steps("STEPS=1", "--dump ranked").status, 0);
    EQUAL(run_rank(1, 2, "--compare ranked").status, 3);
}

TEST("a program may turn its dumps off and on, and one that starts over leaves its earlier files out")
{
    ferry_array *x = VECTOR(FERRY_F64, 1);
    for (int step = 0; step < 2; step++) {
        configure("toggled", NULL, 0);
        OK(ferry_dump("x", step, x));
    }
    configure(NULL, "toggled", 0);
    for (int step = 0; step < 2; step++)
        OK(ferry_dump("x", step, x));
    configure("toggled", NULL, 0);
    OK(ferry_dump("x", 0, x));
    configure(NULL, "toggled", 0);
    OK(ferry_dump("x", 0, x));
    FAILS(FERRY_ERR_IO, "no part of that dump", ferry_dump("x", 1, x));
}

static void *dump_step_0(void *array)
{
    return ferry_dump("shared", 0, array) == FERRY_OK ? array : NULL;
}

TEST("two threads cannot dump one name in a step")
{
    ferry_array *x = VECTOR(FERRY_F64, 1);
    configure("threads", NULL, 0);
    pthread_t thread;
    void *dumped = NULL;
    CHECK(pthread_create(&thread, NULL, dump_step_0, x) == 0 && pthread_join(thread, &dumped) == 0 && dumped);
    FAILS(FERRY_ERR_ARGUMENT, "another thread", ferry_dump("shared", 0, x));
}
