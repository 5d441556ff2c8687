/* Internal functions and variables that one of Ferry's libraries exports for another. */
#ifndef BASE_EXPORT_H
#define BASE_EXPORT_H

/** The symbol has a prefix, so that no name of a program can take its place. It also has the version, so that
 * the loader refuses to join libraries of different releases. */
#define PRIVATE_SYMBOL(name) "ferry_private_" PACKAGE_VERSION "_" #name

/** Goes at the end of a declaration, before any other attribute. */
#define PRIVATE_EXPORT(name) __asm__(PRIVATE_SYMBOL(name)) __attribute__((visibility("default")))

#endif
