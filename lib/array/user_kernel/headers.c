/* A header is read from beside the file that includes it, where the host's compiler looked first, unless it
 * has changed since. Otherwise it may be embedded, because it has a section of its own, or lie in a folder
 * that the section's options name. */
#include "array/user_kernel/headers.h"

#include "base/line_reader.h"

#include <sys/stat.h>

enum { MAX_SOURCE_BYTES = 1 << 26 };

void source_file_free(source_file *file)
{
    text_free(&file->path);
    text_free(&file->contents);
}

/* The path of `name`, taken from the folder that holds the file `sibling`. */
static void set_path_beside(text *out, const char *sibling, const char *name)
{
    text_clear(out);
    text_add(out, "%.*s%s", *name == '/' ? 0 : (int)(basename(sibling) - sibling), sibling, name);
}

static bool read_from_disk(source_file *file)
{
    text_clear(&file->contents);
    file->is_on_disk = file_read(&file->contents, text_string(&file->path), MAX_SOURCE_BYTES) == FERRY_OK;
    return file->is_on_disk;
}

static bool is_unchanged_beside(source_file *out, const char *sibling, const program *section)
{
    set_path_beside(&out->path, sibling, section->source.name);
    return read_from_disk(out) && strcmp(text_string(&out->contents), section->source.source) == 0;
}

/* The file's name is relative to where its compiler ran: most often the working folder, or one that holds the
 * binary. */
void section_file(source_file *out, const program *section)
{
    SCOPED_TEXT(sibling);
    text_add(&sibling, "%s", section->binary);
    if (is_unchanged_beside(out, "", section))
        return;
    for (char *slash; (slash = strrchr(text_string(&sibling), '/')); *slash = '\0')
        if (is_unchanged_beside(out, text_string(&sibling), section))
            return;
    out->is_on_disk = false;
    set_path_beside(&out->path, "", section->source.name);
}

static bool was_changed_after(const char *path, const char *binary)
{
    struct stat header, built;
    if (stat(path, &header) != 0 || stat(binary, &built) != 0)
        return true;
    if (header.st_mtim.tv_sec != built.st_mtim.tv_sec)
        return header.st_mtim.tv_sec > built.st_mtim.tv_sec;
    return header.st_mtim.tv_nsec > built.st_mtim.tv_nsec;
}

static bool find_by_options(source_file *out, const char *name, const program *section)
{
    SCOPED_TEXT(options);
    text_add(&options, "%s", section->source.options);
    char *rest = options.bytes.items;
    for (const char *option; rest && (option = next_word(&rest));) {
        text_clear(&out->path);
        if (strncmp(option, "-I", 2) != 0)
            continue;
        text_add(&out->path, "%s/%s", option + 2, name);
        if (read_from_disk(out))
            return true;
    }
    return false;
}

bool header_find(source_file *out, const char *name, const source_file *includer, const program *section)
{
    set_path_beside(&out->path, text_string(&includer->path), name);
    out->is_on_disk = includer->is_on_disk && read_from_disk(out) &&
                      !was_changed_after(text_string(&out->path), section->binary);
    if (out->is_on_disk)
        return true;
    const char *embedded = catalogue_file(name);
    if (embedded) {
        text_clear(&out->contents);
        text_add(&out->contents, "%s", embedded);
        return true;
    }
    return find_by_options(out, name, section);
}
