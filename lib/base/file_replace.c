/* Writing a file whole or not at all. The contents go to a file without a name in the same folder, which
 * vanishes with the process. When it is complete it gets a temporary name, and is renamed over the old file.
 * Some file systems, such as NFS, have no files without names, so there it has that name from the start.
 * Either way, signals are held while the temporary name exists. */
#include "base/file.h"

#include "base/clock.h"
#include "base/held_signals.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define REQUIRE_WRITTEN(condition, path) \
    REQUIRE_OR(FERRY_ERR_IO, condition, "cannot write %s: %s", path, strerror(errno))

typedef struct {
    const char *path; /* as the user gave it */
    text target, folder, temporary;
    bool exists;
    struct stat old;
    FILE *file; /* the new one */
} replacement;

static void replacement_free(replacement *job)
{
    if (job->file)
        (void)fclose(job->file);
    text_free(&job->target);
    text_free(&job->folder);
    text_free(&job->temporary);
}

/* A rename asks only for the folder's permission, and root may write to any file, so the mode is read too. */
static ferry_status find_target(replacement *job)
{
    job->exists = stat(job->path, &job->old) == 0;
    REQUIRE_WRITTEN(job->exists || errno == ENOENT, job->path);
    if (job->exists) {
        REQUIRE_OR(FERRY_ERR_IO, S_ISREG(job->old.st_mode), "cannot write %s: it is a folder", job->path);
        REQUIRE_OR(FERRY_ERR_IO, job->old.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH),
                   "cannot write %s: it is read-only", job->path);
        REQUIRE_WRITTEN(eaccess(job->path, W_OK) == 0, job->path);
    }
    path_follow_links(&job->target, job->path);
    path_add_folder(&job->folder, text_string(&job->target));
    text_add(&job->temporary, "%s.ferry-%d-%" PRIx64 ".tmp", text_string(&job->folder), (int)getpid(),
             clock_ns());
    REQUIRE_MEMORY(!job->target.failed && !job->folder.failed && !job->temporary.failed);
    return FERRY_OK;
}

/* Only root can give a file away, and others only to a group of their own. If the group changes, it gets no
 * more than everyone had. */
static bool copy_permissions(int file, const replacement *job)
{
    static const char acl_name[] = "system.posix_acl_access";
    char acl[4096];
    mode_t mode = job->old.st_mode & ACCESSPERMS;
    bool has_group =
        fchown(file, job->old.st_uid, job->old.st_gid) == 0 || fchown(file, (uid_t)-1, job->old.st_gid) == 0;
    if (!has_group)
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    ssize_t length = getxattr(job->path, acl_name, acl, sizeof acl);
    if (length < 0)
        (void)fremovexattr(file, acl_name); /* one that the folder handed down */
    else if (fsetxattr(file, acl_name, acl, (size_t)length, 0) != 0)
        return false;
    return fchmod(file, mode) == 0 || errno == EPERM || errno == ENOTSUP; /* FAT has no modes */
}

static ferry_status open_stream(replacement *job, int file)
{
    REQUIRE_WRITTEN(file >= 0, job->path);
    job->file = fdopen(file, "w");
    if (!job->file)
        close(file);
    REQUIRE_MEMORY(job->file);
    return FERRY_OK;
}

static ferry_status write_contents(const replacement *job, file_writer *writer, const void *data)
{
    ferry_status status = writer(job->file, data);
    REQUIRE_WRITTEN(!ferror(job->file), job->path);
    TRY(status);
    REQUIRE_WRITTEN(fflush(job->file) == 0, job->path);
    return FERRY_OK;
}

static ferry_status fill(replacement *job, int file, file_writer *writer, const void *data)
{
    TRY(open_stream(job, file));
    REQUIRE_WRITTEN(!job->exists || copy_permissions(file, job), job->path);
    TRY(write_contents(job, writer, data));
    REQUIRE_WRITTEN(fsync(file) == 0, job->path);
    return FERRY_OK;
}

static int create(const replacement *job, const text *name, int flags)
{
    return open(text_string(name), flags | O_WRONLY | O_CLOEXEC, job->exists ? 0600 : 0666);
}

static ferry_status rename_into_place(const replacement *job)
{
    REQUIRE_WRITTEN(rename(text_string(&job->temporary), text_string(&job->target)) == 0, job->path);
    return FERRY_OK;
}

/* `unnamed` is the complete file, or -1 if it is still to be written. */
static ferry_status name_and_rename(replacement *job, int unnamed, file_writer *writer, const void *data)
{
    HOLD_SIGNALS();
    ferry_status status = FERRY_OK;
    if (unnamed >= 0) {
        char link[64];
        (void)snprintf(link, sizeof link, "/proc/thread-self/fd/%d", unnamed);
        REQUIRE_WRITTEN(linkat(AT_FDCWD, link, AT_FDCWD, text_string(&job->temporary), AT_SYMLINK_FOLLOW) ==
                            0,
                        job->path);
    } else {
        status = fill(job, create(job, &job->temporary, O_CREAT | O_EXCL), writer, data);
    }
    if (status == FERRY_OK)
        status = rename_into_place(job);
    if (status != FERRY_OK)
        (void)unlink(text_string(&job->temporary));
    return status;
}

ferry_status file_replace_with(const char *path, file_writer *writer, const void *data)
{
    SCOPED(replacement_free) replacement job = {.path = path};
    if (file_is_stream(path)) {
        TRY(open_stream(&job, stream_open(path)));
        return write_contents(&job, writer, data);
    }
    TRY(find_target(&job));
    int unnamed = create(&job, &job.folder, O_TMPFILE);
    if (unnamed >= 0)
        TRY(fill(&job, unnamed, writer, data));
    return name_and_rename(&job, unnamed, writer, data);
}

static ferry_status write_text(FILE *to, const void *contents)
{
    return text_write(contents, to);
}

ferry_status file_replace(const char *path, const text *contents)
{
    REQUIRE_MEMORY(!contents->failed);
    return file_replace_with(path, write_text, contents);
}

/* Opening a named pipe would wait for its reader, and closing it would end that reader's input. */
static ferry_status stream_check_writable(const char *path)
{
    int descriptor = path_descriptor(path);
    if (descriptor < 0) {
        REQUIRE_WRITTEN(eaccess(path, W_OK) == 0, path);
        return FERRY_OK;
    }
    int flags = fcntl(descriptor, F_GETFL);
    REQUIRE_OR(FERRY_ERR_IO, flags >= 0 && (flags & O_ACCMODE) != O_RDONLY,
               "cannot write %s: it is not open for writing", path);
    return FERRY_OK;
}

ferry_status file_check_writable(const char *path)
{
    if (file_is_stream(path))
        return stream_check_writable(path);
    SCOPED(replacement_free) replacement job = {.path = path};
    TRY(find_target(&job));
    int file = create(&job, &job.folder, O_TMPFILE);
    if (file < 0) {
        HOLD_SIGNALS();
        file = create(&job, &job.temporary, O_CREAT | O_EXCL);
        REQUIRE_WRITTEN(file >= 0, path);
        (void)unlink(text_string(&job.temporary));
    }
    close(file);
    return FERRY_OK;
}
