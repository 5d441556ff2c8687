/* The votes are kept in a temporary file, named for the job and the machine, to which each rank there appends
 * one letter. */
#include "profile/check/job_vote.h"

#include "base/file.h"
#include "base/hash_map.h"
#include "base/job.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <unistd.h>

bool job_vote_device_used(const char *check, bool used_device)
{
    job_position job = job_position_get();
    SCOPED_TEXT(path);
    SCOPED_TEXT(votes);
    job_name name = job_name_get();
    struct utsname machine = {0};
    (void)uname(&machine);
    text_add(&path, "%s/ferry-%s-%d-%" PRIx64, temporary_folder(), check, (int)getuid(),
             hash_string(*name.string ? hash_string(0, name.string) : (uint64_t)getppid(), machine.nodename));
    int file = job.local_size > 0 && !path.failed
                   ? open(text_string(&path), O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600)
                   : -1;
    if (file < 0)
        return false;
    bool is_last = flock(file, LOCK_EX) == 0 && write(file, used_device ? "d" : "-", 1) == 1 &&
                   lseek(file, 0, SEEK_END) >= job.local_size &&
                   file_read(&votes, text_string(&path), SIZE_MAX) == FERRY_OK;
    if (is_last)
        (void)unlink(text_string(&path));
    close(file);
    return !is_last || strchr(text_string(&votes), 'd');
}
