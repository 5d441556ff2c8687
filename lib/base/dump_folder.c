/* The index is a text file, to which the processes of a run append under a lock:
 *
 *     ferry-dump 1
 *     run NAME
 *     job RANKS NAME
 *     earlier FILE            a file that was there when the run began, and takes no part in a comparison
 *     dumped FILE TIME        a file that the run wrote, and its time of modification in nanoseconds
 */
#include "base/dump_folder.h"

#include "base/job.h"
#include "base/line_reader.h"
#include "base/output.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static void forget(dump_folder *folder)
{
    text_free(&folder->run);
    text_free(&folder->job);
    hash_map_free(&folder->files);
    *folder = (dump_folder){.path = folder->path};
}

void dump_folder_free(dump_folder *folder)
{
    forget(folder);
    text_free(&folder->path);
}

static bool has_name(const void *file, const void *name)
{
    return strcmp(((const dump_file *)file)->name, name) == 0;
}

const dump_file *dump_folder_find(const dump_folder *folder, const char *name)
{
    return HASH_MAP_FIND(&folder->files, hash_string(0, name), has_name, name);
}

static ferry_status note_file(dump_folder *folder, const char *name, bool is_earlier, uint64_t modified_ns)
{
    dump_file *file = (dump_file *)dump_folder_find(folder, name);
    if (!file)
        file = HASH_MAP_ADD(&folder->files, hash_string(0, name), strlen(name) + 1);
    REQUIRE_MEMORY(file);
    file->is_earlier = is_earlier;
    file->modified_ns = modified_ns;
    stpcpy(file->name, name);
    return FERRY_OK;
}

static ferry_status path_inside(text *out, const char *folder, const char *name)
{
    text_clear(out);
    text_add(out, "%s/%s", folder, name);
    REQUIRE_MEMORY(!out->failed);
    return FERRY_OK;
}

/* 0 if there is no such file. */
static uint64_t modified_ns_of(const char *path)
{
    struct stat about;
    if (lstat(path, &about) != 0)
        return 0;
    return (uint64_t)about.st_mtim.tv_sec * 1000000000U + (uint64_t)about.st_mtim.tv_nsec;
}

/* NAME.STEP.npy or NAME.STEP.TURN.npy, where the step has six digits or more. */
static int is_named_like_dump(const struct dirent *entry)
{
    static const char digits[] = "0123456789";
    const char *dot = strchr(entry->d_name, '.');
    if (!dot || dot == entry->d_name || strspn(dot + 1, digits) < 6)
        return false;
    dot += 1 + strspn(dot + 1, digits);
    if (*dot == '.' && strspn(dot + 1, digits) > 0)
        dot += 1 + strspn(dot + 1, digits);
    return strcmp(dot, ".npy") == 0;
}

typedef struct {
    struct dirent **entries;
    int count;
} listing;

static void listing_free(listing *found)
{
    for (int i = 0; i < found->count; i++)
        free(found->entries[i]);
    free(found->entries);
}

static ferry_status list_dumps(listing *out, const char *folder)
{
    out->count = scandir(folder, &out->entries, is_named_like_dump, versionsort);
    REQUIRE_OR(FERRY_ERR_IO, out->count >= 0 || errno == ENOENT, "cannot read the folder %s: %s", folder,
               strerror(errno));
    return FERRY_OK;
}

static ferry_status read_line(dump_folder *folder, char *line)
{
    const char *word = next_word(&line);
    bool is_earlier = word_is(word, "earlier");
    if (word_is(word, "run") || word_is(word, "job")) {
        text *value = word_is(word, "run") ? &folder->run : &folder->job;
        text_add(value, "%s", trim(line));
        REQUIRE_MEMORY(!value->failed);
    } else if (is_earlier || word_is(word, "dumped")) {
        const char *name = next_word(&line);
        TRY(name ? note_file(folder, name, is_earlier, strtoull(line, NULL, 10)) : FERRY_OK);
    }
    return FERRY_OK;
}

/* Read the lines that have been added since the last call. */
static ferry_status read_index(dump_folder *folder, FILE *index)
{
    char line[1024];
    bool is_read = fseeko(index, folder->read_bytes, SEEK_SET) == 0;
    while (is_read && fgets(line, sizeof line, index))
        TRY(read_line(folder, trim(line)));
    REQUIRE_OR(FERRY_ERR_IO, is_read && !ferror(index), "cannot read the index of %s: %s",
               text_string(&folder->path), strerror(errno));
    folder->read_bytes = ftello(index);
    return FERRY_OK;
}

static void index_close(FILE *const *index)
{
    if (*index)
        (void)fclose(*index);
}

ferry_status dump_folder_read(dump_folder *folder)
{
    SCOPED_TEXT(path);
    SCOPED(listing_free) listing found = {0};
    TRY(path_inside(&path, text_string(&folder->path), DUMP_INDEX_NAME));
    SCOPED(index_close) FILE *index = fopen(text_string(&path), "re");
    REQUIRE_OR(FERRY_ERR_IO, index || errno == ENOENT, "cannot open %s: %s", text_string(&path),
               strerror(errno));
    forget(folder);
    TRY(index ? read_index(folder, index) : FERRY_OK);
    TRY(list_dumps(&found, text_string(&folder->path)));
    for (int i = 0; i < found.count; i++)
        if (!dump_folder_find(folder, found.entries[i]->d_name))
            TRY(note_file(folder, found.entries[i]->d_name, false, 0));
    return FERRY_OK;
}

static int64_t ranks_of_this_job(void)
{
    return has_other_ranks(job_position_get()) ? job_position_get().size : 1;
}

ferry_status dump_folder_check_job(const dump_folder *folder, const dump_folder *around)
{
    const char *job = text_string(&folder->job), *latest = around ? text_string(&around->job) : "";
    const char *path = text_string(*latest ? &around->path : &folder->path);
    int64_t ranks = strtoll(*latest ? latest : job, NULL, 10);
    REQUIRE_OR(FERRY_ERR_MISMATCH, ranks <= 0 || ranks_of_this_job() < 0 || ranks == ranks_of_this_job(),
               "%s was dumped by %" PRId64 " rank%s, and this job has %" PRId64, path, ranks,
               plural((uint64_t)ranks), ranks_of_this_job());
    REQUIRE_OR(FERRY_ERR_MISMATCH, !*latest || folder->files.count == 0 || strcmp(job, latest) == 0,
               "%s was left by an earlier job than the last that dumped into %s", text_string(&folder->path),
               path);
    return FERRY_OK;
}

ferry_status dump_folder_prepare(const char *path)
{
    SCOPED_TEXT(index);
    TRY(folder_create(path, 0777));
    TRY(path_inside(&index, path, DUMP_INDEX_NAME));
    return output_check(text_string(&index), OUTPUT_DUMP_INDEX);
}

static ferry_status append(dump_folder *folder, FILE *index, const text *lines)
{
    REQUIRE_OR(FERRY_ERR_IO, fseeko(index, 0, SEEK_END) == 0 && text_write(lines, index) == FERRY_OK,
               "cannot write the index of %s: %s", text_string(&folder->path), strerror(errno));
    return read_index(folder, index);
}

/* Remove what the previous run wrote, and list all other files as earlier ones. */
static ferry_status start_run(dump_folder *folder, FILE *index, const dump_session *session)
{
    SCOPED_TEXT(lines);
    SCOPED_TEXT(path);
    SCOPED(listing_free) listing found = {0};
    text_add(&lines, "ferry-dump 1\nrun %s\njob %" PRId64 " %s\n", session->run, ranks_of_this_job(),
             job_name_get().string);
    TRY(list_dumps(&found, text_string(&folder->path)));
    for (int i = 0; i < found.count; i++) {
        const dump_file *known = dump_folder_find(folder, found.entries[i]->d_name);
        TRY(path_inside(&path, text_string(&folder->path), found.entries[i]->d_name));
        bool is_removable = session->removes_earlier && known && !known->is_earlier &&
                            known->modified_ns == modified_ns_of(text_string(&path)) &&
                            file_check_writable(text_string(&path)) == FERRY_OK;
        if (!is_removable || unlink(text_string(&path)) != 0)
            text_add(&lines, "earlier %s\n", found.entries[i]->d_name);
    }
    forget(folder);
    REQUIRE_MEMORY(!lines.failed);
    REQUIRE_OR(FERRY_ERR_IO, ftruncate(fileno(index), 0) == 0, "cannot write the index of %s: %s",
               text_string(&folder->path), strerror(errno));
    return append(folder, index, &lines);
}

/* Whether the index still names the run that it named when it was last read. */
static bool has_same_run(const dump_folder *folder, FILE *index)
{
    char line[1024];
    rewind(index);
    for (int i = 0; i < 2; i++)
        if (!fgets(line, sizeof line, index))
            return false;
    return strncmp(line, "run ", 4) == 0 && strcmp(trim(line + 4), text_string(&folder->run)) == 0;
}

/* The lock lasts until `*index` is closed. A file system without locks still serves a single process. */
static ferry_status open_claimed(FILE **index, dump_folder *folder, const dump_session *session)
{
    SCOPED_TEXT(path);
    TRY(path_inside(&path, text_string(&folder->path), DUMP_INDEX_NAME));
    if (folder->read_bytes == 0)
        TRY(dump_folder_prepare(text_string(&folder->path)));
    *index = fopen(text_string(&path), "a+e");
    REQUIRE_OR(FERRY_ERR_IO, *index, "cannot write %s: %s", text_string(&path), strerror(errno));
    while (flock(fileno(*index), LOCK_EX) != 0 && errno == EINTR)
        continue;
    REQUIRE_OR(FERRY_ERR_IO, folder->read_bytes == 0 || has_same_run(folder, *index),
               "%s was emptied meanwhile, or another run has begun to dump there",
               text_string(&folder->path));
    TRY(read_index(folder, *index));
    if (strcmp(text_string(&folder->run), session->run) == 0)
        return FERRY_OK;
    return start_run(folder, *index, session);
}

ferry_status dump_folder_claim(dump_folder *folder, const dump_session *session)
{
    SCOPED(index_close) FILE *index = NULL;
    return open_claimed(&index, folder, session);
}

ferry_status dump_folder_add(dump_folder *folder, const dump_session *session, const char *name,
                             dump_writer *writer, const void *data)
{
    SCOPED(index_close) FILE *index = NULL;
    SCOPED_TEXT(path);
    SCOPED_TEXT(line);
    TRY(open_claimed(&index, folder, session));
    const dump_file *known = dump_folder_find(folder, name);
    if (known && !known->is_earlier) {
        REQUIRE(session->may_start_again,
                "this run has written %s already: give each process its own names, or its own folder", name);
        TRY(start_run(folder, index, session));
    }
    TRY(path_inside(&path, text_string(&folder->path), name));
    TRY(output_check_kind(text_string(&path), OUTPUT_ARRAY));
    TRY(writer(text_string(&path), data));
    text_add(&line, "dumped %s %" PRIu64 "\n", name, modified_ns_of(text_string(&path)));
    return append(folder, index, &line);
}
