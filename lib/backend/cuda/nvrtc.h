/* NVRTC, which loads on first use and needs no GPU. */
#ifndef BACKEND_CUDA_NVRTC_H
#define BACKEND_CUDA_NVRTC_H

#include "base/text.h"

typedef struct {
    const char *name; /* in messages, for lines that no #line places */
    const char *source;
    const char *options; /* blanks separate them */
    const char *entry;   /* an expression for a kernel whose symbol is wanted, or NULL */
} cuda_source;

/** Fails, saying why, if there is none. */
ferry_status nvrtc_find(const char **version);

/** Add all that decides the result of compiling. False if that is more than is known here. */
bool nvrtc_key(text *key, const cuda_source *source, int architecture);

/** Add the entry's symbol and a zero byte, and then the image. Call nvrtc_find first. */
ferry_status nvrtc_compile(text *out, const cuda_source *source, int architecture);

#endif
