/* Making an OpenMP offload program visible. LLVM's offload library reports to a tool only if it can open
 * "libomp.so" by that name, and it does not search the program's run path, where some distributions keep it.
 */
#include "command.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_STRING = 4096, MAX_WORDS = 16 };

#define READ_AT(file, place, offset) \
    (pread(file, &(place), sizeof(place), (off_t)(offset)) == (ssize_t)sizeof(place))

/* Sets `run_path` and returns true if the file is a program that links the offload library. */
static bool links_offload(char run_path[MAX_STRING], int file)
{
    Elf64_Ehdr head;
    Elf64_Shdr dynamic = {0}, strings;
    if (!READ_AT(file, head, 0) || memcmp(head.e_ident, ELFMAG, SELFMAG) != 0 ||
        head.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    for (size_t i = 0; dynamic.sh_type != SHT_DYNAMIC; i++)
        if (i == head.e_shnum || !READ_AT(file, dynamic, head.e_shoff + i * sizeof dynamic))
            return false;
    if (!READ_AT(file, strings, head.e_shoff + dynamic.sh_link * sizeof strings))
        return false;
    bool links = false;
    Elf64_Dyn entry;
    for (size_t at = 0; at < dynamic.sh_size && READ_AT(file, entry, dynamic.sh_offset + at) && entry.d_tag;
         at += sizeof entry) {
        char string[MAX_STRING] = "";
        bool is_path = entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH;
        if ((is_path || entry.d_tag == DT_NEEDED) &&
            pread(file, string, sizeof string - 1, (off_t)(strings.sh_offset + entry.d_un.d_val)) <= 0)
            return false;
        if (is_path)
            memcpy(run_path, string, sizeof string);
        links |= !is_path && strncmp(string, "libomptarget.", strlen("libomptarget.")) == 0;
    }
    return links;
}

static void add_folder_of_runtime(char *run_path)
{
    for (char *folder; (folder = strsep(&run_path, ":"));) {
        const char *before = getenv("LD_LIBRARY_PATH");
        SCOPED_TEXT(library);
        SCOPED_TEXT(paths);
        text_add(&library, "%s/libomp.so", folder);
        text_add(&paths, "%s%s%s", before ? before : "", before && *before ? ":" : "", folder);
        if (*folder == '/' && !paths.failed && access(text_string(&library), R_OK) == 0) {
            (void)setenv("LD_LIBRARY_PATH", text_string(&paths), 1);
            return;
        }
    }
}

/* Any of the first words may be the program, as after mpirun. */
void prepare_offload(char *const *words)
{
    for (int i = 0; i < MAX_WORDS && words[i]; i++) {
        struct stat kind;
        char run_path[MAX_STRING] = "";
        int file =
            stat(words[i], &kind) == 0 && S_ISREG(kind.st_mode) ? open(words[i], O_RDONLY | O_CLOEXEC) : -1;
        if (file < 0)
            continue;
        if (links_offload(run_path, file))
            add_folder_of_runtime(run_path);
        (void)close(file);
    }
}
