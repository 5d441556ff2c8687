/* Each thread's latest error text, which ferry_last_error returns. */
#include "base/error.h"

#include "base/text.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>

enum { MESSAGE_BYTES = 1024 };

/* The text is on the heap: when libferry is loaded by dlopen, all of its thread-local data must fit the
 * loader's small reserve of static TLS. */
static pthread_key_t message_key;
static pthread_once_t message_once = PTHREAD_ONCE_INIT;
static _Thread_local bool message_lost;

static void create_key(void)
{
    (void)pthread_key_create(&message_key, free);
}

void error_set(const char *format, ...)
{
    char raw[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);

    pthread_once(&message_once, create_key);
    char *message = pthread_getspecific(message_key);
    if (!message) {
        message = malloc(MESSAGE_BYTES);
        if (pthread_setspecific(message_key, message) != 0) {
            free(message);
            message = NULL;
        }
    }
    message_lost = !message;
    if (message)
        escape_for_terminal(message, MESSAGE_BYTES, raw);
}

const char *ferry_last_error(void)
{
    if (message_lost)
        return "the host is out of memory";
    pthread_once(&message_once, create_key);
    const char *message = pthread_getspecific(message_key);
    return message ? message : "";
}
