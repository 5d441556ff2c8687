/* The socket for a run's events. Its name is abstract, so it leaves no file behind. */
#include "base/run_events.h"

#include "base/settings.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int open_socket(struct sockaddr_un *address)
{
    const char *run = getenv(RUN_VARIABLE);
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    (void)snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "ferry-run-%.80s", run ? run : "");
    return run ? socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0) : -1;
}

void run_event_send(run_event event)
{
    struct sockaddr_un address;
    int before = errno, sender = open_socket(&address);
    if (sender >= 0) {
        (void)sendto(sender, &(char){(char)event}, 1, MSG_NOSIGNAL, (struct sockaddr *)&address,
                     sizeof address);
        close(sender);
    }
    errno = before;
}

int run_events_listen(void)
{
    struct sockaddr_un address;
    int listener = open_socket(&address);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof address) == 0)
        return listener;
    close(listener);
    return -1;
}
