/* Code that was compiled against NVIDIA's headers calls CUDA by the plain names, which the linker may have
 * bound to NVIDIA's libraries. Without a driver those calls fail where Ferry cannot see them. So the symbol
 * tables of each module are read: it either imports a function that such a library supplies, or it holds a
 * static copy of the runtime. */
#include "runtime/other_runtime.h"

#include "runtime/runtime.h"

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    const char *path;
    const char *bytes; /* the whole file */
    size_t size;
} module_file;

typedef LIST(const char *) path_list;

static bool is_nvidias(const char *path)
{
    static const char *const libraries[] = {"libcuda.",    "libcudart.", "libcublas",
                                            "libcufft",    "libcurand",  "libcusolver",
                                            "libcusparse", "libcudnn",   "libnccl"};
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (starts_with(basename(path), libraries[i]))
            return true;
    return false;
}

static bool report_if_nvidias(const char *path, const ElfW(Sym) * symbol, const char *name)
{
    Dl_info supplier = {0};
    if (symbol->st_shndx != SHN_UNDEF) {
        if (strcmp(name, "__cudaRegisterFatBinary") != 0)
            return false;
        supplier.dli_fname = "NVIDIA's static runtime";
    } else if (!(starts_with(name, "cu") || starts_with(name, "__cuda") || starts_with(name, "nccl")) ||
               !dladdr(dlsym(RTLD_DEFAULT, name), &supplier) || !is_nvidias(supplier.dli_fname)) {
        return false;
    }
    blind_spot_add(
        "Some CUDA calls of %s go to %s, and not to sim. Compile all its files with the headers of "
        "`ferry-nvcc --toolkit`, and link its libraries.",
        path, supplier.dli_fname);
    return true;
}

static bool holds(const module_file *file, size_t offset, size_t bytes)
{
    return offset <= file->size && bytes <= file->size - offset;
}

static bool search_table(const module_file *file, const ElfW(Shdr) * table, const ElfW(Shdr) * names)
{
    if (!holds(file, table->sh_offset, table->sh_size) || !holds(file, names->sh_offset, names->sh_size))
        return false;
    const ElfW(Sym) *symbols = (const ElfW(Sym) *)(file->bytes + table->sh_offset);
    for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++)
        if (symbols[i].st_name < names->sh_size &&
            report_if_nvidias(file->path, &symbols[i], file->bytes + names->sh_offset + symbols[i].st_name))
            return true;
    return false;
}

static void search_sections(const module_file *file)
{
    const ElfW(Ehdr) *head = (const ElfW(Ehdr) *)file->bytes;
    if (!holds(file, 0, sizeof *head) || !holds(file, head->e_shoff, head->e_shnum * sizeof(ElfW(Shdr))))
        return;
    const ElfW(Shdr) *sections = (const ElfW(Shdr) *)(file->bytes + head->e_shoff);
    for (const ElfW(Shdr) *each = sections; each < sections + head->e_shnum; each++)
        if ((each->sh_type == SHT_DYNSYM || each->sh_type == SHT_SYMTAB) && each->sh_link < head->e_shnum &&
            search_table(file, each, &sections[each->sh_link]))
            return;
}

/* The loader has no name for the program itself. */
static void search_module(const char *path)
{
    int descriptor = open(*path ? path : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    size_t size = (size_t)lseek(descriptor, 0, SEEK_END);
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (bytes == MAP_FAILED)
        return;
    search_sections(&(module_file){.path = *path ? path : "the program", .bytes = bytes, .size = size});
    munmap(bytes, size);
}

/* NVIDIA's libraries call each other, and Ferry's own backend has a static runtime. */
static int list_module(struct dl_phdr_info *object, size_t size, void *paths)
{
    (void)size;
    if (is_nvidias(object->dlpi_name) || starts_with(basename(object->dlpi_name), "ferry-cuda."))
        return 0;
    return !LIST_ADD((path_list *)paths, object->dlpi_name);
}

void other_runtime_report(void)
{
    path_list paths = {0};
    (void)dl_iterate_phdr(list_module, &paths);
    for (size_t i = 0; i < paths.count; i++)
        search_module(paths.items[i]);
    free(paths.items);
}
