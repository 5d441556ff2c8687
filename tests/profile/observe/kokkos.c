/* Tests the hooks for Kokkos Tools, with a stand-in that loads and calls them as Kokkos does. */
#include "support/fixtures.h"

#include <dlfcn.h>

#define HOOK(name, ...) (__extension__(void (*)(__VA_ARGS__)) dlsym(tool, "kokkosp_" #name))

typedef struct {
    char name[64];
} space;

SCENARIO(kokkos_program)
{
    const char *path = getenv("KOKKOS_TOOLS_LIBS");
    void *tool = path ? dlopen(path, RTLD_NOW) : NULL;
    CHECK(tool);
    bool needs_fences = true;
    HOOK(init_library, int, uint64_t, uint32_t, void *)(0, 20211015, 0, NULL);
    HOOK(request_tool_settings, uint32_t, bool *)(1, &needs_fences);
    CHECK(!needs_fences);
    for (int step = 0; step < 10; step++) {
        uint64_t id;
        HOOK(push_profile_region, const char *)("step");
        HOOK(begin_parallel_for, const char *, uint32_t, uint64_t *)("push", 0, &id);
        HOOK(end_parallel_for, uint64_t)(id);
        HOOK(begin_parallel_reduce, const char *, uint32_t, uint64_t *)
        ("N4mine6EnergyE", 0, &id); /* it has no label */
        HOOK(end_parallel_reduce, uint64_t)(id);
        HOOK(begin_parallel_scan, const char *, uint32_t, uint64_t *)
        ("__nv_hdl_wrapper_t<false, __nv_dl_tag<void (*)(int), &count_cells, 1u>, void (int)>", 0, &id);
        HOOK(end_parallel_scan, uint64_t)(id);
        HOOK(begin_deep_copy, space, const char *, const void *, space, const char *, const void *, uint64_t)
        ((space){"Host"}, "rho_mirror", &id, (space){"Host"}, "rho", &step, 4);
        HOOK(end_deep_copy, void)();
        HOOK(pop_profile_region, void)();
    }
    HOOK(finalize_library, void)();
}

TEST("Kokkos's regions, labels and View names label the profile, with no fences and no copies of their own")
{
    const char *report = SUCCEEDS("ferry run --save run.json -- $SELF kokkos_program").err;
    json_t *profile = load_json("run.json");
    EQUAL(calls_of(profile, "step/push"), 10);
    EQUAL(calls_of(profile, "step/count_cells"), 10);
    EQUAL(calls_of(profile, "step/mine::Energy"), 10);
    EQUAL(calls_of(profile, "step/deep_copy(rho_mirror, rho)"), 10);
    EQUAL(json_array_size(json_object_get(profile, "transfers")), 0);
    CONTAINS(report, "Kokkos ran on the host");
}
