/* Reading and editing an object file, with libelf. */
#include "driver/object.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define REQUIRE_ELF(condition)                                                                  \
    REQUIRE_OR(FERRY_ERR_FORMAT, condition, "cannot use the object that the compiler made: %s", \
               elf_errmsg(-1))

static ferry_status read_symbols(object_file *out, size_t strings, Elf_Data *large_indices)
{
    GElf_Sym each;
    Elf32_Word large_index;
    for (int i = 0; gelf_getsymshndx(out->symbol_table, large_indices, i, &each, &large_index); i++) {
        symbol added = {.name = elf_strptr(out->elf, strings, each.st_name),
                        .bytes = each.st_size,
                        .type = GELF_ST_TYPE(each.st_info),
                        .binding = GELF_ST_BIND(each.st_info),
                        .visibility = GELF_ST_VISIBILITY(each.st_other)};
        if (each.st_shndx == SHN_XINDEX)
            added.section = large_index;
        else if (each.st_shndx < SHN_LORESERVE)
            added.section = each.st_shndx;
        REQUIRE_ELF(added.name && added.section < out->sections.count);
        REQUIRE_MEMORY(LIST_ADD(&out->symbols, added));
    }
    return FERRY_OK;
}

static ferry_status read_sections(object_file *out)
{
    size_t count, names, strings = 0;
    Elf_Data *large_indices = NULL;
    REQUIRE_ELF(elf_getshdrnum(out->elf, &count) == 0 && elf_getshdrstrndx(out->elf, &names) == 0);
    REQUIRE_MEMORY(LIST_RESERVE(&out->sections, count));
    out->sections.count = count;
    for (Elf_Scn *each = NULL; (each = elf_nextscn(out->elf, each));) {
        GElf_Shdr header;
        section *known = &out->sections.items[elf_ndxscn(each)];
        REQUIRE_ELF(gelf_getshdr(each, &header) &&
                    (known->name = elf_strptr(out->elf, names, header.sh_name)));
        known->is_constant = !(header.sh_flags & SHF_WRITE) || starts_with(known->name, ".data.rel.ro");
        known->starts_as_zeros = header.sh_type == SHT_NOBITS;
        known->is_code = header.sh_flags & SHF_EXECINSTR;
        known->is_loaded = header.sh_flags & SHF_ALLOC;
        if (header.sh_type == SHT_RELA && header.sh_info < count) {
            out->sections.items[header.sh_info].relocations = elf_getdata(each, NULL);
        } else if (header.sh_type == SHT_SYMTAB_SHNDX) {
            large_indices = elf_getdata(each, NULL);
        } else if (header.sh_type == SHT_SYMTAB) {
            out->symbol_table = elf_getdata(each, NULL);
            strings = header.sh_link;
        }
    }
    return read_symbols(out, strings, large_indices);
}

ferry_status object_open(object_file *out, const char *path)
{
    (void)elf_version(EV_CURRENT);
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    REQUIRE_OR(FERRY_ERR_IO, descriptor >= 0, "cannot open %s: %s", path, strerror(errno));
    out->descriptor = descriptor;
    if (!(out->elf = elf_begin(descriptor, ELF_C_RDWR, NULL)))
        (void)close(descriptor);
    REQUIRE_ELF(out->elf);
    return read_sections(out);
}

void object_close(object_file *object)
{
    if (object->elf) {
        (void)elf_end(object->elf);
        (void)close(object->descriptor);
    }
    list_free(&object->symbols);
    list_free(&object->sections);
}

static bool add_section(reached_set *set, size_t index)
{
    if (index == 0 || set->has_section[index])
        return true;
    set->has_section[index] = true;
    return LIST_ADD(&set->sections, index);
}

/* A breadth-first search, whose queue is the end of the set's list. */
ferry_status reached_add(reached_set *set, const object_file *object, const symbol *start)
{
    if (!set->has_section) {
        REQUIRE_MEMORY(set->has_section =
                           calloc(object->sections.count + object->symbols.count, sizeof(bool)));
        set->has_symbol = set->has_section + object->sections.count;
    }
    size_t next = set->sections.count;
    REQUIRE_MEMORY(add_section(set, start->section));
    for (; next < set->sections.count; next++) {
        const section *from = &object->sections.items[set->sections.items[next]];
        if (from->is_replaced || (set->skips_virtual_functions && strstr(from->name, "._ZTV")))
            continue;
        GElf_Rela each;
        for (int i = 0; gelf_getrela(from->relocations, i, &each); i++) {
            set->has_symbol[GELF_R_SYM(each.r_info)] = true;
            REQUIRE_MEMORY(add_section(set, object->symbols.items[GELF_R_SYM(each.r_info)].section));
        }
    }
    return FERRY_OK;
}

void reached_free(reached_set *set)
{
    free(set->has_section);
    list_free(&set->sections);
}

/* An x86 has one kind of relocation for a jump and for an address relative to the instruction, which the
 * ModR/M byte before it tells apart. In data, that kind is an entry of a switch's table. */
static bool is_jump(const object_file *object, size_t index, const GElf_Rela *use)
{
    unsigned type = (unsigned)GELF_R_TYPE(use->r_info);
#ifdef __x86_64__
    enum { MODE_AND_BASE = 0xC7, RELATIVE_TO_INSTRUCTION = 0x05 };
    if (type != R_X86_64_PC32 && type != R_X86_64_PLT32)
        return false;
    if (!object->sections.items[index].is_code)
        return true;
    const Elf_Data *code = elf_getdata(elf_getscn(object->elf, index), NULL);
    return code && use->r_offset > 0 &&
           (((const uint8_t *)code->d_buf)[use->r_offset - 1] & MODE_AND_BASE) != RELATIVE_TO_INSTRUCTION;
#else
    (void)object, (void)index;
    return type == R_AARCH64_CALL26 || type == R_AARCH64_JUMP26;
#endif
}

bool object_takes_function_address(const object_file *object, size_t index)
{
    const section *from = &object->sections.items[index];
    GElf_Rela each;
    for (int i = 0; from->is_loaded && !from->is_replaced && gelf_getrela(from->relocations, i, &each); i++)
        if (object->sections.items[object->symbols.items[GELF_R_SYM(each.r_info)].section].is_code &&
            !is_jump(object, index, &each))
            return true;
    return false;
}

void object_refer_by_symbol(object_file *object, const symbol *variable)
{
    for (const section *from = object->sections.items; from < LIST_END(&object->sections); from++) {
        GElf_Rela each;
        for (int i = 0; gelf_getrela(from->relocations, i, &each); i++) {
            const symbol *target = &object->symbols.items[GELF_R_SYM(each.r_info)];
            if (target->type != STT_SECTION || target->section != variable->section)
                continue;
            each.r_info = GELF_R_INFO(variable - object->symbols.items, GELF_R_TYPE(each.r_info));
            (void)gelf_update_rela(from->relocations, i, &each);
        }
    }
}

void object_make_weak(object_file *object, const symbol *undefined)
{
    int index = (int)(undefined - object->symbols.items);
    GElf_Sym entry;
    if (!gelf_getsym(object->symbol_table, index, &entry))
        return;
    entry.st_info = GELF_ST_INFO(STB_WEAK, undefined->type);
    (void)gelf_update_sym(object->symbol_table, index, &entry);
}

ferry_status object_save(object_file *object)
{
    (void)elf_flagelf(object->elf, ELF_C_SET, ELF_F_LAYOUT);
    REQUIRE_ELF(elf_update(object->elf, ELF_C_WRITE) >= 0);
    return FERRY_OK;
}
