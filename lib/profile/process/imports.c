/* An import is redirected by changing its entry in each loaded object's global offset table. Defining the
 * symbol in libferry-profile would do nothing under dlopen, and would affect every program that links
 * it, even with no profile asked for. */
#include "profile/process/imports.h"

#include "base/module.h"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

static any_function *wrapper_for(const import_wrapper *wrappers, const char *symbol)
{
    while (wrappers->symbol && strcmp(wrappers->symbol, symbol) != 0)
        wrappers++;
    return wrappers->wrapper;
}

// NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as integers

/* The segment of this type, and unless `address` is 0, around that address. */
static const ElfW(Phdr) * find_segment(const struct dl_phdr_info *object, ElfW(Word) type, uintptr_t address)
{
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum;
         segment++)
        if (segment->p_type == type &&
            (!address || address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz))
            return segment;
    return NULL;
}

/* The loader has made the whole pages of the RELRO segment read-only. */
static void set_entry(const struct dl_phdr_info *object, uintptr_t entry, any_function *wrapper)
{
    uintptr_t page_bytes = (uintptr_t)sysconf(_SC_PAGESIZE), page = entry & ~(page_bytes - 1);
    const ElfW(Phdr) *relro = find_segment(object, PT_GNU_RELRO, entry);
    bool is_protected = relro && page + page_bytes <= object->dlpi_addr + relro->p_vaddr + relro->p_memsz;
    if (is_protected && mprotect((void *)page, page_bytes, PROT_READ | PROT_WRITE) != 0)
        return;
    __atomic_store_n((any_function **)entry, wrapper, __ATOMIC_RELAXED);
    if (is_protected)
        (void)mprotect((void *)page, page_bytes, PROT_READ);
}

static int redirect_object(struct dl_phdr_info *object, size_t size, void *wrappers)
{
    (void)size;
    const ElfW(Phdr) *dynamic = find_segment(object, PT_DYNAMIC, 0);
    if (!dynamic || !(dynamic->p_flags & PF_W) || find_segment(object, PT_LOAD, (uintptr_t)redirect_object))
        return 0; /* the kernel's vDSO, or libferry-profile itself */
    uintptr_t values[DT_NUM] = {0};
    for (const ElfW(Dyn) *tag = (const ElfW(Dyn) *)(object->dlpi_addr + dynamic->p_vaddr); tag->d_tag; tag++)
        if (tag->d_tag > 0 && tag->d_tag < DT_NUM)
            values[tag->d_tag] = tag->d_un.d_ptr;
    const struct {
        uintptr_t start, bytes;
    } tables[] = {{values[DT_JMPREL], values[DT_PLTREL] == DT_RELA ? values[DT_PLTRELSZ] : 0},
                  {values[DT_RELA], values[DT_RELASZ]}};
    for (size_t i = 0; values[DT_SYMTAB] >= object->dlpi_addr && i < COUNT_OF(tables); i++)
        for (size_t k = 0; k < tables[i].bytes / sizeof(ElfW(Rela)); k++) {
            const ElfW(Rela) *relocation = (const ElfW(Rela) *)tables[i].start + k;
            const ElfW(Sym) *symbol = (const ElfW(Sym) *)values[DT_SYMTAB] + ELF64_R_SYM(relocation->r_info);
            uintptr_t entry = object->dlpi_addr + relocation->r_offset;
            any_function *wrapper =
                symbol->st_name && symbol->st_shndx == SHN_UNDEF && !symbol->st_value
                    ? wrapper_for(wrappers, (const char *)values[DT_STRTAB] + symbol->st_name)
                    : NULL;
            const ElfW(Phdr) *segment = wrapper ? find_segment(object, PT_LOAD, entry) : NULL;
            if (segment && (segment->p_flags & PF_W))
                set_entry(object, entry, wrapper);
        }
    return 0;
}

// NOLINTEND(performance-no-int-to-ptr)

void imports_redirect(const import_wrapper *wrappers)
{
    (void)dl_iterate_phdr(redirect_object, (void *)wrappers);
}
