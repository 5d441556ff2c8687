/* What kernels print. It is kept until the kernel ends, so that it does not depend on the order of threads.
 */
#ifndef RUNTIME_OUTPUT_H
#define RUNTIME_OUTPUT_H

void output_flush(void);

#endif
