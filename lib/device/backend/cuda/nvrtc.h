/* NVRTC, which loads on first use and needs no GPU. */
#ifndef DEVICE_BACKEND_CUDA_NVRTC_H
#define DEVICE_BACKEND_CUDA_NVRTC_H

#include "base/text.h"

typedef struct {
    const char *name; /* in messages, for lines that no #line places */
    const char *source;
    const char *options; /* blanks separate them */
    const char *headers; /* NULL, or a name and a text for each, each with its zero, and then an empty name */
    const char *entry;   /* an expression for a kernel whose symbol is wanted, or NULL */
    bool is_general;     /* its FERRY_KERNELs can check indices and repeat deposits, and are slower */
} cuda_source;

/** Load NVRTC. Fails, saying why, if it is missing. */
ferry_status nvrtc_find(const char **version);

/** Whether the headers that come before every source define this macro. */
bool nvrtc_defines(const char *name, int length);

/** Add everything that the compiled code depends on, as a cache key. False if the options name headers on
 * disk, which the key cannot cover. */
bool nvrtc_key(text *key, const cuda_source *source, int architecture);

/** Add the entry's symbol and a zero byte, and then the image. Call nvrtc_find first. */
ferry_status nvrtc_compile(text *out, const cuda_source *source, int architecture);

#endif
