/* The wrappers of the C library's input and output. */
#undef _FORTIFY_SOURCE /* which would define these functions inline */
#include "runtime/system_calls.h"

#include "base/number.h"
#include "runtime/managed.h"
#include "runtime/mpi.h"

#include <aio.h>
#include <dlfcn.h>
#include <errno.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static void prepare(const void *start, size_t bytes, bool writes)
{
    int saved = errno;
    if (managed_open_for_host(start, bytes))
        simulator_note_host_access(start, bytes, writes, NULL);
    simulator_prepare_host_access(start, bytes, writes);
    errno = saved;
}

static void prepare_all(const struct iovec *parts, int count, bool writes)
{
    for (int i = 0; i < count; i++)
        prepare(parts[i].iov_base, parts[i].iov_len, writes);
}

static void prepare_request(const struct aiocb *request, bool writes)
{
    prepare((const void *)request->aio_buf, request->aio_nbytes, writes);
}

/* The C library's thread makes the system call later, when a kernel may have protected managed memory again.
 */
static int finish_request(int result, const struct aiocb *request)
{
    while (result == 0 && managed_exists() && aio_error(request) == EINPROGRESS)
        (void)aio_suspend(&request, 1, NULL);
    return result;
}

static size_t bytes_of(const struct iovec *parts, size_t count)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += parts[i].iov_len;
    return bytes;
}

/* The other process's kernels may take its managed memory back at any time, so it may need several tries. */
static ssize_t copy_between_processes(long call, pid_t process, const struct iovec *own, size_t own_count,
                                      const struct iovec *other, size_t other_count, unsigned long flags)
{
    enum { MAX_TRIES = 100 };
    size_t own_bytes = bytes_of(own, own_count), other_bytes = bytes_of(other, other_count);
    for (int tries = 1;; tries++) {
        prepare_all(own, (int)own_count, call == SYS_process_vm_readv);
        ssize_t copied = syscall(call, process, own, own_count, other, other_count, flags);
        int error = errno;
        bool has_faulted = copied < 0 ? error == EFAULT : (size_t)copied < min_of(own_bytes, other_bytes);
        if (!has_faulted || tries == MAX_TRIES || !mpi_open_other_rank(process, other, other_count)) {
            errno = error;
            return copied;
        }
    }
}

#define WRAP_PROCESS_COPY(name)                                                                             \
    __attribute__((visibility("default"))) ssize_t name(pid_t process, const struct iovec *own,             \
                                                        unsigned long own_count, const struct iovec *other, \
                                                        unsigned long other_count, unsigned long flags)     \
    {                                                                                                       \
        return copy_between_processes(SYS_##name, process, own, own_count, other, other_count, flags);      \
    }

#define WRAP(type, name, parameters, arguments, preparation) \
    WRAP_AND_FINISH(type, name, parameters, arguments, preparation, result)
#define WRAP_AND_FINISH(type, name, parameters, arguments, preparation, finish)                \
    __attribute__((visibility("default"))) type wrap_##name parameters __asm__(#name);         \
    type wrap_##name parameters                                                                \
    {                                                                                          \
        static type(*next) parameters;                                                         \
        if (!__atomic_load_n(&next, __ATOMIC_RELAXED))                                         \
            __atomic_store_n(&next, __extension__(type(*) parameters) dlsym(RTLD_NEXT, #name), \
                             __ATOMIC_RELAXED);                                                \
        preparation;                                                                           \
        type result = __atomic_load_n(&next, __ATOMIC_RELAXED) arguments;                      \
        return finish;                                                                         \
    }

// clang-format off
#define WRAP_BYTES(name, writes) WRAP(ssize_t, name, (int file, void *start, size_t bytes), (file, start, bytes), prepare(start, bytes, writes))
#define WRAP_BYTES_AND(name, type, writes) \
    WRAP(ssize_t, name, (int file, void *start, size_t bytes, type more), (file, start, bytes, more), prepare(start, bytes, writes))
#define WRAP_PARTS(name, writes) \
    WRAP(ssize_t, name, (int file, const struct iovec *parts, int count), (file, parts, count), prepare_all(parts, count, writes))
#define WRAP_PARTS_AT(name, writes) \
    WRAP(ssize_t, name, (int file, const struct iovec *parts, int count, off64_t at), (file, parts, count, at), prepare_all(parts, count, writes))
#define WRAP_MESSAGE(name, writes) \
    WRAP(ssize_t, name, (int file, struct msghdr *message, int flags), (file, message, flags), prepare_all(message->msg_iov, (int)message->msg_iovlen, writes))
#define WRAP_REQUEST(name, writes) \
    WRAP_AND_FINISH(int, name, (struct aiocb *request), (request), prepare_request(request, writes), finish_request(result, request))
#define WRAP_STREAM(name, writes) \
    WRAP(size_t, name, (void *start, size_t size, size_t count, FILE *file), (start, size, count, file), prepare(start, size * count, writes))

WRAP_BYTES(read, true) WRAP_BYTES(write, false)
WRAP_BYTES_AND(pread, off_t, true) WRAP_BYTES_AND(pwrite, off_t, false)
WRAP_BYTES_AND(pread64, off64_t, true) WRAP_BYTES_AND(pwrite64, off64_t, false)
WRAP_BYTES_AND(recv, int, true) WRAP_BYTES_AND(send, int, false)
WRAP_BYTES_AND(__read_chk, size_t, true)
WRAP_PARTS(readv, true) WRAP_PARTS(writev, false)
WRAP_PARTS_AT(preadv, true) WRAP_PARTS_AT(pwritev, false) WRAP_PARTS_AT(preadv64, true) WRAP_PARTS_AT(pwritev64, false)
WRAP_MESSAGE(recvmsg, true) WRAP_MESSAGE(sendmsg, false)
WRAP_REQUEST(aio_read, true) WRAP_REQUEST(aio_write, false) WRAP_REQUEST(aio_read64, true) WRAP_REQUEST(aio_write64, false)
WRAP_PROCESS_COPY(process_vm_readv) WRAP_PROCESS_COPY(process_vm_writev)
WRAP_STREAM(fread, true) WRAP_STREAM(fwrite, false)
WRAP_STREAM(fread_unlocked, true) WRAP_STREAM(fwrite_unlocked, false)
WRAP(size_t, __fread_chk, (void *start, size_t room, size_t size, size_t count, FILE *file), (start, room, size, count, file),
     prepare(start, size * count, true))

/* MPI may let another process read a large message straight from this one, which no wrapper sees. */
size_t system_calls_wrapped_bytes(void)
// clang-format on
{
    Dl_info ours, used;
    if (!dladdr(&takes_ranges, &ours) || !dladdr(dlsym(RTLD_DEFAULT, "write"), &used) ||
        ours.dli_fbase != used.dli_fbase)
        return 0;
    return mpi_is_loaded() ? (size_t)sysconf(_SC_PAGESIZE) : SIZE_MAX;
}
