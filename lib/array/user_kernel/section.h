/* Turning a section of kernels into source that means to NVRTC what it meant to the host's compiler. */
#ifndef ARRAY_USER_KERNEL_SECTION_H
#define ARRAY_USER_KERNEL_SECTION_H

#include "array/user_kernel/catalogue.h"

/** The texts that a cuda_source points at. All zero is empty. */
typedef struct {
    text source, headers;
} section_texts;

void section_texts_free(section_texts *texts);

/** Set the source and the headers of `out`, which point into `texts`. Fails, naming the line, if the section
 * depends on a macro whose definition in the host's compiler cannot be known. */
ferry_status section_source(cuda_source *out, section_texts *texts, const program *section);

/** What a section's kernels may do, by the text of its file and its headers. */
section_effects section_find_effects(const program *section);

/** Add to the error of a section that NVRTC has refused, if a name or a header was missing. */
void section_explain_error(void);

#endif
