/* Compiling a user's kernel on first use, through the disk cache and NVRTC, and loading it onto a GPU. */
#include "array/user_kernel/compile.h"

#include "array/user_kernel/cache.h"
#include "array/user_kernel/section.h"
#include "base/notes.h"
#include "device/queue/execute.h"
#include "profile/region/stack.h"

#include <string.h>

/** What `sim` checks code for: a GPU that every supported toolkit knows. */
enum { DEFAULT_ARCHITECTURE = 80 };

mutex compile_lock = MUTEX_INITIALIZER;

static ferry_status compile(ferry_site site, program *code, int architecture, bool is_general)
{
    static built_in_region compiling = {.name = "ferry.compile", .tag = "ferry.compile"},
                           loading = {.name = "ferry.compile.cache", .tag = "ferry.compile"};
    compiled_program *result = &code->compiled[is_general];
    cuda_source source = code->source;
    source.is_general = is_general;
    if (result->architecture == architecture)
        return FERRY_OK;
    result->architecture = 0;
    text_free(&result->image);
    SCOPED_TEXT(key);
    SCOPED(section_texts_free) section_texts texts = {0};
    bool is_cached, can_be_cached;
    {
        IN_REGION(built_in_handle(&loading));
        region_note_site(loading.handle, site_intern(site));
        const char *version;
        TRY(nvrtc_find(&version));
        if (code->first_line > 0)
            TRY(section_source(&source, &texts, code));
        can_be_cached = nvrtc_key(&key, &source, architecture);
        is_cached = can_be_cached && cache_find(&result->image, &key);
    }
    if (!is_cached) {
        IN_REGION(built_in_handle(&compiling));
        region_note_site(compiling.handle, site_intern(site));
        ferry_status status = nvrtc_compile(&result->image, &source, architecture);
        if (status == FERRY_ERR_FORMAT && code->first_line > 0)
            section_explain_error();
        TRY(status);
        if (can_be_cached)
            cache_store(&key, &result->image);
    }
    const region_info *timer = region_open_with_tag(TIMED_TAG);
    if (timer)
        note_add("The timed region \"%s\" includes %s the kernels of %s, at %s:%d. Call "
                 "ferry_compile_kernels before it.",
                 timer->name, is_cached ? "loading" : "compiling", code->source.name, site_intern(site)->file,
                 site.line);
    result->architecture = architecture;
    return FERRY_OK;
}

/* Load a whole program, one kernel of it, or a kernel that nvcc compiled. During a capture, the regions of
 * the compilation stay out of the graph. */
static ferry_status load(void **function, ferry_site site, ferry_context *ctx, program *code,
                         const ferry_kernel_ *kernel, bool is_general)
{
    device_code wanted = {.kernel = kernel};
    SCOPED_TEXT(symbol);
    if (code) {
        region_recorder *recorder = region_record(NULL);
        ferry_status status = compile(site, code, execute_architecture(ctx), is_general);
        region_record(recorder);
        TRY(status);
        const char *entry = text_string(&code->compiled[is_general].image);
        if (*entry)
            text_add(&symbol, "%s", entry);
        else
            text_add(&symbol, "ferry_kernel_%s", kernel ? kernel->name : "");
        wanted = (device_code){.kernel = kernel,
                               .image = entry + strlen(entry) + 1,
                               .symbol = text_string(&symbol),
                               .module = &code->compiled[is_general].modules[ctx->device->ordinal]};
    }
    return execute_load(function, ctx, &wanted);
}

ferry_status kernel_function(void **out, ferry_site site, ferry_context *ctx, const ferry_kernel_ *kernel,
                             bool is_general)
{
    void **known = &kernel->state->functions[is_general][ctx->device->ordinal];
    if ((*out = __atomic_load_n(known, __ATOMIC_ACQUIRE)))
        return FERRY_OK;
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, kernel->state->code || kernel->find_compiled,
               "the CUDA kernel %s is not in this program: compile %s with nvcc", kernel->entry,
               kernel->file);
    LOCKED(&compile_lock);
    TRY(load(out, site, ctx, kernel->state->code, kernel, is_general));
    __atomic_store_n(known, *out, __ATOMIC_RELEASE);
    return FERRY_OK;
}

ferry_status ferry_compile_kernels_at(ferry_site site, ferry_context *ctx, int architecture)
{
    REQUIRE(architecture >= 0, "%d is not an architecture such as 90", architecture);
    REQUIRE(ctx || architecture, "the context is NULL, and no architecture is named");
    bool loads = !architecture && ctx->backend->is_gpu;
    const char *version;
    if (!architecture && !loads && (!ctx->backend->is_device || nvrtc_find(&version) != FERRY_OK))
        return FERRY_OK;
    bool needs_general = loads && (ctx->checks_indices || ctx->deposits_repeat);
    int target = architecture ? architecture : DEFAULT_ARCHITECTURE;
    LOCKED(&compile_lock);
    for (size_t i = 0;; i++) {
        program *code;
        TRY(catalogue_program(&code, i));
        if (!code)
            return FERRY_OK;
        for (int is_general = 0; is_general <= needs_general; is_general++)
            TRY(loads ? load(NULL, site, ctx, code, NULL, is_general)
                      : compile(site, code, target, is_general));
    }
}
