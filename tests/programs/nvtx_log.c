/* An NVTX tool that prints the pushes and pops that it receives, one to a line. */
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>

/* A domain or string handle is the address of its text, which Ferry keeps until exit. */
static nvtxDomainHandle_t create_domain(const char *name)
{
    return (nvtxDomainHandle_t)name;
}

static nvtxStringHandle_t register_string(nvtxDomainHandle_t domain, const char *string)
{
    (void)domain;
    return (nvtxStringHandle_t)string;
}

static int domain_push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *range)
{
    int registered = range->messageType == NVTX_MESSAGE_TYPE_REGISTERED;
    printf("push %s:%s%s", domain ? (const char *)domain : "", registered ? "#" : "",
           registered ? (const char *)range->message.registered : range->message.ascii);
    if (range->colorType == NVTX_COLOR_ARGB)
        printf(" %08x", range->color);
    return printf("\n");
}

static int domain_pop(nvtxDomainHandle_t domain)
{
    return printf("pop %s\n", domain ? (const char *)domain : "");
}

static int push(const nvtxEventAttributes_t *range)
{
    return domain_push(NULL, range);
}

static int pop(void)
{
    return domain_pop(NULL);
}

__attribute__((visibility("default"))) int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table);

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table)
{
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable core, domains;
    unsigned size;
    if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &core, &size) ||
        !callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &domains, &size))
        return 0;
    *core[NVTX_CBID_CORE_RangePushEx] = (NvtxFunctionPointer)push;
    *core[NVTX_CBID_CORE_RangePop] = (NvtxFunctionPointer)pop;
    *domains[NVTX_CBID_CORE2_DomainCreateA] = (NvtxFunctionPointer)create_domain;
    *domains[NVTX_CBID_CORE2_DomainRegisterStringA] = (NvtxFunctionPointer)register_string;
    *domains[NVTX_CBID_CORE2_DomainRangePushEx] = (NvtxFunctionPointer)domain_push;
    *domains[NVTX_CBID_CORE2_DomainRangePop] = (NvtxFunctionPointer)domain_pop;
    return 1;
}
