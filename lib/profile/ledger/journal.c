/* Mapping a journal, and appending to it. */
#include "profile/ledger/journal.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/hash_map.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

/* A mapping is not shared between machines, even where they share the file. */
static uint64_t identity(void)
{
    struct utsname machine = {0};
    (void)uname(&machine);
    return hash_string(hash_string(sizeof(journal), PACKAGE_VERSION), machine.nodename);
}

/* Closes `file`, which is -1 for none. */
static ferry_status map(journal **out, int file)
{
    *out = mmap(NULL, JOURNAL_BYTES, PROT_READ | PROT_WRITE,
                MAP_SHARED | MAP_NORESERVE | (file < 0 ? MAP_ANONYMOUS : 0), file, 0);
    if (file >= 0)
        close(file);
    *out = *out == MAP_FAILED ? NULL : *out;
    REQUIRE_MEMORY(*out);
    return FERRY_OK;
}

/* Writing to a page of a sparse file on a full disk would raise SIGBUS. From Linux 5.14 on, this fails
 * instead. */
static bool has_pages(journal *shared, uint64_t start, uint64_t end)
{
    enum { POPULATE_WRITE = 23 };
    uint64_t page = start & ~((uint64_t)sysconf(_SC_PAGESIZE) - 1);
    return madvise((char *)shared + page, end - page, POPULATE_WRITE) == 0 || errno == EINVAL;
}

/* Growing a file past `ulimit -f` would raise SIGXFSZ. */
static uint64_t file_capacity(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < JOURNAL_BYTES ? limit.rlim_cur
                                                                                  : JOURNAL_BYTES;
}

static ferry_status create_file(int *file, text *path)
{
    REQUIRE_OR(FERRY_ERR_IO, file_capacity() >= sizeof(journal),
               "a check needs a temporary file: raise `ulimit -f`");
    const char *folder = temporary_folder();
    text_add_folder_of(path, folder);
    text_add(path, "%s/ferry-XXXXXX", folder);
    REQUIRE_MEMORY(!path->failed);
    *file = mkostemp(path->bytes.items, O_CLOEXEC);
    int error = *file < 0 ? errno : posix_fallocate(*file, 0, sizeof(journal));
    if (!error && ftruncate(*file, (off_t)file_capacity()) != 0)
        error = errno;
    if (error && *file >= 0) {
        close(*file);
        unlink(text_string(path));
    }
    REQUIRE_OR(FERRY_ERR_IO, !error, "cannot make a temporary file in %s: %s", folder, strerror(error));
    return FERRY_OK;
}

ferry_status journal_create(journal **out, text *path, uint64_t subject)
{
    int file = -1;
    if (path)
        TRY(create_file(&file, path));
    TRY(map(out, file));
    **out = (journal){.identity = identity(),
                      .subject = subject,
                      .judge = getpid(),
                      .created_ns = clock_ns(),
                      .used = sizeof **out,
                      .capacity = path ? file_capacity() : JOURNAL_BYTES};
    return FERRY_OK;
}

ferry_status journal_open(journal **out, const char *path)
{
    int file = open(path, O_RDWR | O_CLOEXEC);
    REQUIRE_OR(FERRY_ERR_IO, file >= 0, "cannot open %s: %s", path, strerror(errno));
    bool is_whole = lseek(file, 0, SEEK_END) >= (off_t)sizeof **out;
    TRY(map(out, file));
    REQUIRE_OR(FERRY_ERR_IO, is_whole && (*out)->identity == identity(),
               "%s belongs to another machine, or another version of Ferry", path);
    return FERRY_OK;
}

record_head *journal_allocate(journal *shared, size_t bytes)
{
    bytes = (bytes + 7) & ~(size_t)7;
    int before = errno;
    uint64_t start = __atomic_fetch_add(&shared->used, bytes, __ATOMIC_RELAXED);
    bool fits = start + bytes <= shared->capacity && has_pages(shared, start, start + bytes);
    errno = before;
    if (!fits)
        journal_set(shared, MARK_INCOMPLETE);
    return fits ? (record_head *)((char *)shared + start) : NULL;
}

void journal_publish(journal *shared, record_type type, record_head *record)
{
    record->older = __atomic_load_n(&shared->newest[type], __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&shared->newest[type], &record->older, journal_id(shared, record),
                                        true, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        continue;
}

void *journal_add(journal *shared, record_type type, const void *fields, size_t bytes,
                  const char *const *strings)
{
    size_t string_bytes = 0;
    for (size_t i = 0; strings && strings[i]; i++)
        string_bytes += strlen(strings[i]) + 1;
    record_head *record = journal_allocate(shared, bytes + string_bytes);
    if (!record)
        return NULL;
    char *next = mempcpy(record, fields, bytes);
    for (size_t i = 0; strings && strings[i]; i++)
        next = stpcpy(next, strings[i]) + 1;
    journal_publish(shared, type, record);
    return record;
}

void journal_add_text(journal *shared, record_type type, const char *string)
{
    FOR_RECORDS(text_record, known, shared, type)
        if (strcmp(known->string, string) == 0)
            return;
    (void)journal_add(shared, type, &(text_record){0}, offsetof(text_record, string), STRINGS(string));
}
