/* NVTX's ranges and marks. Under `ferry run`, pushes and pops are regions, as on a GPU. */
#ifndef FERRY_CUDA_NVTX_H
#define FERRY_CUDA_NVTX_H
#pragma GCC system_header

#include "../ferry_cuda/qualifiers.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* CUDA's header brings these, and programs rely on that. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <wchar.h>

#define NVTX_VERSION 3
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxEventAttributes_t))

struct CUstream_st;
typedef uint64_t nvtxRangeId_t;
typedef struct nvtxDomainRegistration_st *nvtxDomainHandle_t;
typedef struct nvtxStringRegistration_st *nvtxStringHandle_t;

enum { NVTX_COLOR_UNKNOWN, NVTX_COLOR_ARGB };
enum {
    NVTX_MESSAGE_UNKNOWN,
    NVTX_MESSAGE_TYPE_ASCII,
    NVTX_MESSAGE_TYPE_UNICODE,
    NVTX_MESSAGE_TYPE_REGISTERED
};
enum {
    NVTX_PAYLOAD_UNKNOWN,
    NVTX_PAYLOAD_TYPE_UNSIGNED_INT64,
    NVTX_PAYLOAD_TYPE_INT64,
    NVTX_PAYLOAD_TYPE_DOUBLE
};

typedef struct {
    uint16_t version, size;
    uint32_t category;
    int32_t colorType;
    uint32_t color;
    int32_t payloadType, reserved0;
    union {
        uint64_t ullValue;
        int64_t llValue;
        double dValue;
    } payload;
    int32_t messageType;
    union {
        const char *ascii;
        const wchar_t *unicode;
        nvtxStringHandle_t registered;
    } message;
} nvtxEventAttributes_t;

FERRY_CUDA_API_ nvtxDomainHandle_t nvtxDomainCreateA(const char *name);
FERRY_CUDA_API_ nvtxStringHandle_t nvtxDomainRegisterStringA(nvtxDomainHandle_t domain, const char *string);
FERRY_CUDA_API_ int nvtxDomainRangePushEx(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *about);
FERRY_CUDA_API_ int nvtxDomainRangePop(nvtxDomainHandle_t domain);
FERRY_CUDA_API_ nvtxRangeId_t nvtxDomainRangeStartEx(nvtxDomainHandle_t domain,
                                                     const nvtxEventAttributes_t *about);
FERRY_CUDA_API_ void nvtxDomainRangeEnd(nvtxDomainHandle_t domain, nvtxRangeId_t id);
FERRY_CUDA_API_ void nvtxDomainMarkEx(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *about);

/* clang-format off */
#define FERRY_CUDA_NVTX_(type, name, give) \
    static __inline__ type nvtx##name##Ex(const nvtxEventAttributes_t *about) { give nvtxDomain##name##Ex(NULL, about); } \
    static __inline__ type nvtx##name##A(const char *message) \
    { \
        nvtxEventAttributes_t about; \
        memset(&about, 0, sizeof about); \
        about.messageType = NVTX_MESSAGE_TYPE_ASCII; \
        about.message.ascii = message; \
        give nvtx##name##Ex(&about); \
    }
FERRY_CUDA_NVTX_(int, RangePush, return)
FERRY_CUDA_NVTX_(nvtxRangeId_t, RangeStart, return)
FERRY_CUDA_NVTX_(void, Mark, )
static __inline__ int nvtxRangePop(void) { return nvtxDomainRangePop(NULL); }
static __inline__ void nvtxRangeEnd(nvtxRangeId_t id) { nvtxDomainRangeEnd(NULL, id); }

/* Names for a timeline's rows, which Ferry's report does not have. */
static __inline__ void nvtxDomainDestroy(nvtxDomainHandle_t domain) { (void)domain; }
static __inline__ void nvtxNameCategoryA(uint32_t category, const char *name) { (void)category, (void)name; }
static __inline__ void nvtxNameOsThreadA(uint32_t thread, const char *name) { (void)thread, (void)name; }
static __inline__ void nvtxNameCudaStreamA(struct CUstream_st *stream, const char *name) { (void)stream, (void)name; }
static __inline__ void nvtxNameCudaDeviceA(int device, const char *name) { (void)device, (void)name; }
/* clang-format on */

#define nvtxRangePush nvtxRangePushA
#define nvtxRangeStart nvtxRangeStartA
#define nvtxMark nvtxMarkA
#define nvtxDomainCreate nvtxDomainCreateA
#define nvtxNameOsThread nvtxNameOsThreadA

#endif
