/* The switch from one stack to another, in C and C++.
 *
 * It is inline, and tells the compiler that it keeps no register, so only the values that are in use get
 * saved. A function that switched would save them all, and the processor would mispredict its return, which
 * goes to another thread's call. The frame pointer and clang's base pointer cannot be given up, so they are
 * saved here. The floating-point settings stay as they are. */
#ifndef FERRY_CUDA_FIBER_SWITCH_H
#define FERRY_CUDA_FIBER_SWITCH_H
#pragma GCC system_header

/** Where a fiber goes on. */
typedef struct {
    void *stack_pointer, *frame_pointer, *base_pointer;
    void (*resume)(void);
} ferry_cuda_context_;

typedef struct {
    ferry_cuda_context_ *from, *to;
} ferry_cuda_switch_;

/* clang-format off */
#ifdef __AVX512F__
#define FERRY_CUDA_AVX512_REGISTERS_ \
    "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21", "xmm22", "xmm23", "xmm24", "xmm25", "xmm26", "xmm27", \
    "xmm28", "xmm29", "xmm30", "xmm31", "k0", "k1", "k2", "k3", "k4", "k5", "k6", "k7",
#else
#define FERRY_CUDA_AVX512_REGISTERS_
#endif
#ifdef __APX_F__
#define FERRY_CUDA_APX_REGISTERS_ \
    "r16", "r17", "r18", "r19", "r20", "r21", "r22", "r23", "r24", "r25", "r26", "r27", "r28", "r29", "r30", "r31",
#else
#define FERRY_CUDA_APX_REGISTERS_
#endif
#ifdef __ARM_FEATURE_SVE
#define FERRY_CUDA_SVE_REGISTERS_ \
    "p0", "p1", "p2", "p3", "p4", "p5", "p6", "p7", "p8", "p9", "p10", "p11", "p12", "p13", "p14", "p15",
#else
#define FERRY_CUDA_SVE_REGISTERS_
#endif

/** Returns when another fiber switches to this one, and gives the context that it named. The label has a line
 * of its own, for driver/float_modes.c. */
__attribute__((always_inline)) static inline ferry_cuda_context_ *ferry_cuda_switch_fiber_(ferry_cuda_switch_ pair)
{
#if defined(__x86_64__)
    ferry_cuda_context_ *from = pair.from, *to = pair.to;
    __asm__ __volatile__(
        "leaq 1f(%%rip), %%rcx\n"
        "\tmovq %%rsp, (%0); movq %%rbp, 8(%0); movq %%rbx, 16(%0); movq %%rcx, 24(%0)\n"
        "\tmovq (%1), %%rsp; movq 8(%1), %%rbp; movq 16(%1), %%rbx; jmpq *24(%1)\n"
        "1:\n"
        : "+a"(from), "+d"(to)
        :
        : "rcx", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15",
          "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12",
          "xmm13", "xmm14", "xmm15", "st", "st(1)", "st(2)", "st(3)", "st(4)", "st(5)", "st(6)", "st(7)",
          FERRY_CUDA_AVX512_REGISTERS_ FERRY_CUDA_APX_REGISTERS_ "cc", "memory");
#elif defined(__aarch64__)
    register ferry_cuda_context_ *from __asm__("x0") = pair.from, *to __asm__("x1") = pair.to;
    __asm__ __volatile__(
        "mov x2, sp; adr x3, 1f; stp x2, x29, [%0]; stp x19, x3, [%0, 16]\n"
        "\tldp x2, x29, [%1]; ldp x19, x3, [%1, 16]; mov sp, x2; mov x30, xzr; mov x16, x3; br x16\n"
        "1:\thint 36\n" /* bti j */
        : "+r"(from), "+r"(to)
        :
        : "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18",
          "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x30",
          "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10", "v11", "v12", "v13", "v14", "v15", "v16",
          "v17", "v18", "v19", "v20", "v21", "v22", "v23", "v24", "v25", "v26", "v27", "v28", "v29", "v30", "v31",
          FERRY_CUDA_SVE_REGISTERS_ "cc", "memory");
#else
#error "ferry-nvcc needs x86-64 or AArch64"
#endif
    return to;
}
/* clang-format on */

#endif
