/* Finding the program's own headers, which a section includes, as they were when it was compiled. */
#ifndef ARRAY_USER_KERNEL_HEADERS_H
#define ARRAY_USER_KERNEL_HEADERS_H

#include "array/user_kernel/catalogue.h"

/** All zero is empty. */
typedef struct {
    text path; /* on the disk, or as its compiler named it if it is only embedded */
    text contents;
    bool is_on_disk;
} source_file;

void source_file_free(source_file *file);

/** The file of a section. It is on the disk if that has it unchanged. */
void section_file(source_file *out, const program *section);

/** Find the header that `includer` names between quotes. */
bool header_find(source_file *out, const char *name, const source_file *includer, const program *section);

#endif
