/* Finding and reading source files. One that is missing only makes an explanation less exact. */
#include "profile/loops/source_files.h"

#include "base/file.h"
#include "base/site.h"

#include <sys/stat.h>
#include <unistd.h>

enum { MAX_SOURCE_BYTES = 64 << 20 };

void source_files_free(source_files *sources)
{
    for (size_t i = 0; i < sources->files.count; i++)
        free(sources->files.items[i]->lines.items);
    hash_map_free(&sources->files);
}

static const char *resolved(const char *path)
{
    char *absolute = realpath(path, NULL);
    const char *interned = absolute ? string_intern(absolute) : NULL;
    free(absolute);
    return interned;
}

static const char *file_in(const char *folder, const char *name)
{
    SCOPED_TEXT(path);
    struct stat about;
    text_add(&path, "%s/%s", folder, name);
    return stat(text_string(&path), &about) == 0 && S_ISREG(about.st_mode) ? resolved(text_string(&path))
                                                                           : NULL;
}

static const char *find_file(const journal *history, const char *name)
{
    if (*name == '/')
        return file_in("", name);
    const char *path = NULL;
    FOR_RECORDS(text_record, folder, history, RECORD_SOURCE_FOLDER)
        path = path ? path : file_in(folder->string, name);
    return path ? path : file_in(".", name);
}

static source_line describe_line(const char *start, size_t length)
{
    enum { TAB_COLUMNS = 8 };
    source_line line = {.opens = OPENS_OTHER};
    const char *word = start + strspn(start, " \t");
    uint64_t hash = 0, indent = 0;
    for (const char *c = start; c < start + length; c++) {
        if (c < word)
            indent += *c == '\t' ? TAB_COLUMNS - indent % TAB_COLUMNS : 1;
        if (!strchr(" \t\r", *c))
            hash = hash_mix(hash, (unsigned char)*c);
    }
    line.hash = (uint32_t)hash;
    line.indent = (uint16_t)min_of(indent, UINT16_MAX);
    word += strspn(word, "{} \t");
    size_t letters = strcspn(word, " \t\r\n({:");
    if (letters == 0 || strchr("#/!*", *word))
        line.opens = OPENS_NOTHING_ITSELF;
    else if (is_among(word, letters, "for while do DO"))
        line.opens = OPENS_LOOP;
    else if (is_among(word, letters, "if else elif case IF ELSE"))
        line.opens = OPENS_CONDITION;
    return line;
}

static void read_lines(source_file *file)
{
    SCOPED_TEXT(contents);
    if (!file->path || file_read(&contents, file->path, MAX_SOURCE_BYTES) != FERRY_OK)
        return;
    for (const char *line = text_string(&contents); *line; line += *line == '\n') {
        size_t length = strcspn(line, "\n");
        if (!LIST_ADD(&file->lines, describe_line(line, length)))
            return;
        line += length;
    }
}

static bool has_name(const void *item, const void *name)
{
    return strcmp(((const source_file *)item)->name, name) == 0;
}

const source_file *source_file_named(source_files *sources, const char *name)
{
    source_file *file = HASH_MAP_FIND(&sources->files, hash_string(0, name), has_name, name);
    if (file || !(file = HASH_MAP_ADD(&sources->files, hash_string(0, name), 0)))
        return file;
    *file = (source_file){.name = name, .path = find_file(sources->history, name)};
    read_lines(file);
    return file;
}

static const char *repository_folder(void)
{
    const char *workspace = getenv("GITHUB_WORKSPACE"), *here = resolved(".");
    if (workspace && (workspace = resolved(workspace)))
        return workspace;
    for (size_t length = here ? strlen(here) : 0; length > 1; length--) {
        SCOPED_TEXT(marker);
        text_add(&marker, "%.*s/.git", (int)length, here);
        if ((here[length] == '/' || !here[length]) && access(text_string(&marker), F_OK) == 0) {
            *strrchr(marker.bytes.items, '/') = '\0';
            return string_intern(marker.bytes.items);
        }
    }
    return here ? here : "/";
}

/* NULL if the file is not in it. */
static const char *path_in_repository(source_files *sources, const source_file *file)
{
    if (!sources->repository)
        sources->repository = repository_folder();
    size_t length = strlen(sources->repository);
    bool is_inside =
        file && file->path && starts_with(file->path, sources->repository) && file->path[length] == '/';
    return is_inside ? file->path + length + 1 : NULL;
}

bool is_in_repository(source_files *sources, const ferry_site *site)
{
    return site->line > 0 && path_in_repository(sources, source_file_named(sources, site->file));
}

const ferry_site *site_for_user(source_files *sources, const ferry_site *site)
{
    const source_file *file = site->line > 0 ? source_file_named(sources, site->file) : NULL;
    if (!file || !file->path)
        return site;
    const char *inside = path_in_repository(sources, file);
    if (!inside && *site->file != '/' && !strstr(site->file, "..") && file_in(".", site->file) == file->path)
        return site; /* through a link, its own name is the shorter */
    return site_find(inside ? inside : file->path, site->function, site->line);
}
