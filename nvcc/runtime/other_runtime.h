/* Finding the parts of a ferry-nvcc program whose CUDA calls go to NVIDIA's libraries, and so past sim. */
#ifndef RUNTIME_OTHER_RUNTIME_H
#define RUNTIME_OTHER_RUNTIME_H

/** Add a blind spot for each such module that is loaded now. */
void other_runtime_report(void);

#endif
