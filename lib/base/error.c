#include "base/error.h"

#include "base/site.h"
#include "base/text.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { MESSAGE_BYTES = 1024 };

/* On the heap, because all of this library's thread-local data must fit the loader's small static reserve. */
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

const char *ferry_version(void)
{
    return PACKAGE_VERSION;
}

void ferry_exit_at(ferry_site site)
{
    site_label where = label_site(site_intern(site));
    size_t length = strlen(where.string);
    const char *error = ferry_last_error();
    bool names_site = strncmp(error, where.string, length) == 0 && strncmp(error + length, ": ", 2) == 0;
    print_message("%s: %s", where.string, names_site ? error + length + 2 : error);
    exit(EXIT_FAILURE);
}

static ferry_status read_size(size_t *size, const void *given)
{
    enum { MAX_STRUCT_BYTES = 4096 };
    memcpy(size, given, sizeof *size);
    REQUIRE(
        *size >= sizeof *size && *size <= MAX_STRUCT_BYTES,
        "the struct's size field is %zu: set it to the sizeof the struct, as in `options = {sizeof options}`",
        *size);
    return FERRY_OK;
}

ferry_status versioned_struct_read(void *known, size_t known_size, const void *given)
{
    memset(known, 0, known_size);
    if (!given)
        return FERRY_OK;
    size_t size;
    TRY(read_size(&size, given));
    for (size_t i = known_size; i < size; i++)
        REQUIRE_OR(FERRY_ERR_UNAVAILABLE, ((const char *)given)[i] == 0,
                   "an option is set that Ferry %s does not have", PACKAGE_VERSION);
    memcpy(known, given, size < known_size ? size : known_size);
    return FERRY_OK;
}

ferry_status versioned_struct_write(void *given, const void *known, size_t known_size)
{
    REQUIRE(given, "the result is NULL");
    size_t size;
    TRY(read_size(&size, given));
    memset(given, 0, size);
    memcpy(given, known, size < known_size ? size : known_size);
    memcpy(given, &size, sizeof size);
    return FERRY_OK;
}
