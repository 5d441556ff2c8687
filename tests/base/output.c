/* Tests what writing an output does to the files around it: kinds, permissions, links, streams and signals.
 */
#include "support/fixtures.h"

#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define ONLY_ONCE() SKIP_UNLESS(on_backend("sim"), "it runs once, with sim")

SCENARIO(saves_array)
{
    open_context();
    if (ferry_save(getenv("TO"), VECTOR(FERRY_F64, 1, 2)) != FERRY_OK) {
        (void)fputs(ferry_last_error(), stderr);
        exit(2);
    }
}

SCENARIO(saves_profile)
{
    if (ferry_profile_save(getenv("TO")) != FERRY_OK) {
        (void)fputs(ferry_last_error(), stderr);
        exit(2);
    }
}

/* Every way to write the file $TO. Those with one letter write the same kind. */
static const struct {
    char kind;
    const char *command;
} writers[] = {{'p', "ferry run -o none --save $TO -- $BUILD/examples/relax"},
               {'p', "FERRY_SAVE=$TO $BUILD/examples/relax"},
               {'p', "$SELF saves_profile"},
               {'t', "ferry run -o none --trace $TO -- $BUILD/examples/relax"},
               {'t', "FERRY_OUTPUT=none FERRY_TRACE=$TO $BUILD/examples/relax"},
               {'b', "ferry run -o none --write-budget $TO -- $BUILD/examples/relax"},
               {'b', "FERRY_WRITE_BUDGET=$TO $BUILD/examples/relax"},
               {'a', "$SELF saves_array"},
               {'m', "ferry merge given.trace -o $TO"},
               {'r', "ferry report given.json -o $TO"},
               {'r', "ferry report $SOURCE/tests/samples/profile-1.json -o $TO"},
               {'r', "ferry report given.json --html -o $TO"},
               {'r', "ferry report given.json --csv -o $TO"},
               {'r', "ferry report given.json --csv --show transfers -o $TO"},
               {'r', "ferry report given.json --csv --show kernels -o $TO"},
               {'r', "ferry report given.json --csv --show findings -o $TO"}};

static void make_inputs(void)
{
    SUCCEEDS("ferry run --save given.json --trace given.trace -- $BUILD/examples/relax");
}

static outcome write_with(size_t writer, const char *path)
{
    return shell("export TO=%s; %s", path, writers[writer].command);
}

static void expect_written(size_t writer, const char *path)
{
    outcome result = write_with(writer, path);
    EXPECT(result.status == 0, "%s: %s", writers[writer].command, result.err);
}

/* The example prints its result, so an empty stdout shows that it never ran. */
static void expect_refused(size_t writer, const char *path, const char *why)
{
    outcome result = write_with(writer, path);
    EXPECT((result.status == 2 || result.status == 3) && !*result.out && strstr(result.err, why),
           "%s, to %s, ended with %d: %s", writers[writer].command, path, result.status, result.err);
}

TEST("each output replaces its own kind of file and an empty one, and refuses every other before the work")
{
    ONLY_ONCE();
    make_inputs();
    static const char *const others[] = {"echo 'int main(void) {}'",
                                         "cat $BUILD/ferry",
                                         "head -c 9 /dev/zero",
                                         "echo '{\"about\": {\"format\": \"ferry-profile\"}}'",
                                         "echo 'Ferry profiles to look at'",
                                         "echo region,tag"};
    for (size_t i = 0; i < COUNT_OF(writers); i++, release_all()) {
        for (size_t k = 0; k < COUNT_OF(others); k++) {
            SUCCEEDS("%s | tee copy >out", others[k]);
            expect_refused(i, "out", "will not replace");
            SUCCEEDS("cmp out copy");
        }
        write_file("out", "");
        expect_written(i, "out");
        SUCCEEDS("test -s out && cp out copy");
        for (size_t k = 0; k < COUNT_OF(writers); k++)
            if (writers[k].kind != writers[i].kind)
                expect_refused(k, "out", "will not replace");
        SUCCEEDS("cmp out copy");
        for (size_t k = 0; k < COUNT_OF(writers); k++)
            if (writers[k].kind == writers[i].kind)
                expect_written(k, "out");
    }
}

TEST("each output refuses a read-only file, a folder and a path that leads nowhere, before the work")
{
    ONLY_ONCE();
    make_inputs();
    SUCCEEDS("mkdir -p a-folder; ln -sf circle circle; ln -sf nowhere/file dangling; : >plain");
    for (size_t i = 0; i < COUNT_OF(writers); i++, release_all()) {
        SUCCEEDS("rm -f locked");
        expect_written(i, "locked");
        SUCCEEDS("chmod a-w locked; cat locked >copy");
        expect_refused(i, "locked", "read-only");
        SUCCEEDS("cmp locked copy");
        expect_refused(i, "a-folder", "is a folder");
        expect_refused(i, "nowhere/file", "No such file");
        expect_refused(i, "dangling", "No such file");
        expect_refused(i, "plain/file", "Not a directory");
        expect_refused(i, "circle", "Too many levels");
        expect_refused(i, "/dev/fd/99", "cannot write");
    }
}

TEST("a replaced file keeps its mode, owner and symbolic links, and its other hard links keep the old "
     "contents")
{
    ONLY_ONCE();
    make_inputs();
    for (size_t i = 0; i < COUNT_OF(writers); i++, release_all()) {
        SUCCEEDS("rm -rf real; mkdir real; ln -sf real/first link; ln -s file real/first");
        expect_written(i, "link");
        SUCCEEDS("test -s real/file; : >real/file; chmod 640 real/file; ln real/file real/backup");
        CHECK(geteuid() != 0 || chown("real/file", 1234, 5678) == 0);
        struct stat before, after;
        CHECK(stat("real/file", &before) == 0);
        expect_written(i, "link");
        CHECK(stat("real/file", &after) == 0 && after.st_size > 0);
        CHECK(after.st_mode == before.st_mode && after.st_uid == before.st_uid &&
              after.st_gid == before.st_gid);
        SUCCEEDS("test -L link -a -L real/first -a ! -s real/backup -a $(ls -A real | wc -l) = 3");
        expect_written(i, format("real/%0255d", 0));
    }
}

TEST("each output goes into a pipe, and between what others write to a redirected stdout")
{
    ONLY_ONCE();
    make_inputs();
    SUCCEEDS("rm -f fifo; mkfifo fifo");
    for (size_t i = 0; i < COUNT_OF(writers); i++, release_all()) {
        const char *command = writers[i].command;
        SUCCEEDS("export TO=fifo; cat fifo >piped & %s && wait && test -s piped", command);
        SUCCEEDS("export TO=/dev/fd/3; { echo first >&3; %s && echo last >&3; } 3>log", command);
        SUCCEEDS("test \"$(head -n 1 log)$(tail -c 5 log)\" = firstlast -a $(wc -c <log) -gt 11");
        expect_written(i, "/dev/null");
    }
}

TEST("a merge that fails half way leaves the earlier result")
{
    ONLY_ONCE();
    make_inputs();
    SUCCEEDS(
        "ferry merge given.trace -o all.trace; cp all.trace copy; sed '5s/.*/{/' given.trace >bad.trace");
    CONTAINS(shell("ferry merge bad.trace -o all.trace").err, "is damaged");
    SUCCEEDS("cmp all.trace copy");
}

static void *sleep_on(void *unused)
{
    for (;;)
        pause();
    return unused;
}

/* It has a second thread for signals to go to. */
SCENARIO(checkpoints_for_ever)
{
    pthread_t thread;
    pthread_create(&thread, NULL, sleep_on, NULL);
    open_context();
    ferry_array *state = zeros(FERRY_F64, SHAPE(100000));
    for (;;)
        OK(ferry_save("saving/state.npy", state));
}

/* A file system that has no files without names. */
static const char like_nfs[] =
    "#include <errno.h>\n#include <linux/fcntl.h>\n#include <sys/syscall.h>\n#include <unistd.h>\n"
    "int open(const char *path, int flags, int mode) { errno = EOPNOTSUPP;\n"
    "return (flags & O_TMPFILE) == O_TMPFILE ? -1 : syscall(SYS_openat, AT_FDCWD, path, flags, mode); }\n";

TEST("a signal during a save ends the program, and leaves a whole checkpoint and nothing else")
{
    ONLY_ONCE();
    write_file("nfs.c", like_nfs);
    SUCCEEDS("$CC -shared -fPIC nfs.c -o nfs.so");
    const char *ways[] = {"", "ferry run -o none --trace /dev/null --", "LD_PRELOAD=./nfs.so",
                          "LD_PRELOAD=./nfs.so ferry run -o none --save /dev/null --"};
    for (size_t i = 0; i < (is_built_with("sanitize") ? 2 : COUNT_OF(ways)); i++)
        for (int round = 0; round < 6; round++) {
            int number = round % 2 ? SIGTERM : SIGUSR1;
            EQUAL(shell("rm -rf saving; mkdir saving; %s $SELF checkpoints_for_ever & "
                        "timeout 60 sh -c 'until [ -e saving/state.npy ]; do sleep 0.01; done'; kill -%d $!; "
                        "wait $!",
                        ways[i], number)
                      .status,
                  128 + number);
            CHECK(strcmp(SUCCEEDS("ls -A saving; wc -c <saving/state.npy").out, "state.npy\n800128\n") == 0);
        }
}
