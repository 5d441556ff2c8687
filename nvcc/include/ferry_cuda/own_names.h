/* A build system may link NVIDIA's runtime or cuBLAS before libferry-cudart, and the linker would then give
 * that library the program's calls. So each function also has a name that only libferry-cudart defines, and
 * code that includes these headers calls it by that. assemble-toolkit adds a line here for each function. */
#pragma once
#pragma GCC system_header
