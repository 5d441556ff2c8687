/* Source files as strings in the program. Automake does not see these dependencies: list them by hand. */
#ifndef BASE_EMBED_H
#define BASE_EMBED_H

/** Declare `name` as the text of the file at `path`, from the top of the source tree. */
#define EMBED(name, path)                                                                                    \
    __asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name ": .incbin \"" SOURCE_FOLDER \
            "/" path "\"\n.byte 0\n.popsection");                                                            \
    extern const char name[] __attribute__((visibility("hidden")))

#endif
