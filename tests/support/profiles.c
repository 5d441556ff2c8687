/* Writes synthetic profile files, so that a test of the report or the diff chooses every figure. */
#include "support/profiles.h"

static const char *path_json(const char *path)
{
    const char *list = "";
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        list = format("%s%s\"%.*s\"", list, *list ? ", " : "", (int)length, path);
    }
    return list;
}

const char *region_json(const char *path, long calls, double total, double self, const char *more)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    const char *tag =
        strncmp(name, "ferry.", 6) == 0 ? format("%.*s", 6 + (int)strcspn(name + 6, "."), name) : "app";
    return format("{\"path\": [%s], \"tag\": \"%s\", \"calls\": %ld, \"total_ns\": %.0f, \"self_ns\": %.0f, "
                  "\"file\": \"%s.c\", \"line\": 9%s%s}",
                  path_json(path), tag, calls, 1e6 * total, 1e6 * self, name, *more ? ", " : "", more);
}

const char *device_json(double milliseconds, long launches)
{
    return format("\"device_ns\": %.0f, \"launches\": %ld", 1e6 * milliseconds, launches);
}

const char *transfer_json(const char *kind, const char *path, long count, long bytes, int line,
                          const char *more)
{
    return format("{\"kind\": \"%s\", \"count\": %ld, \"bytes\": %ld, \"file\": \"sim.c\", \"line\": %d, "
                  "\"function\": \"f\", \"path\": [%s]%s%s}",
                  kind, count, bytes, line, path_json(path), *more ? ", " : "", more);
}

static const char *joined(const char *const *rows)
{
    const char *list = "";
    for (; *rows; rows++)
        list = format("%s%s\n%s", list, *list ? "," : "", *rows);
    return list;
}

void write_profile(const char *file, const char *head, const char *const *regions,
                   const char *const *transfers)
{
    write_file(file, format("{\"format\": \"ferry-profile\", \"version\": 1, \"wall_ns\": 1000000000, "
                            "%s%s\"regions\": [%s],\n\"transfers\": [%s]}\n",
                            head, *head ? ", " : "", joined(regions), joined(transfers)));
}
