/* The text of `ferry info`: backends, devices, topology and optional features. */
#include "array/process/info.h"
#include "array/placement/placement.h"
#include "base/clock.h"
#include "base/settings.h"
#include "base/text.h"
#include "device/backend/cuda/nvrtc.h"
#include "device/backend/load.h"
#include "host/fftw.h"
#include "host/kernels.h"

static void add_line(text *out, const char *name, const char *state)
{
    text_add_line(out, "  %-8s %s", name, state);
}

static void add_backend(text *out, const backend *found)
{
    int devices;
    SCOPED_TEXT(line);
    if (backend_load(&devices, found) != FERRY_OK) {
        text_add(&line, "unavailable: %s", ferry_last_error());
        add_line(out, found->name, text_string(&line));
        return;
    }
    for (int ordinal = 0; ordinal < devices; ordinal++) {
        device_info info;
        text_clear(&line);
        if (found->ops->describe(&info, ordinal) == FERRY_OK)
            text_add(&line, "%s, %s", info.name, label_bytes(info.memory_bytes).string);
        else
            text_add(&line, "unavailable: %s", ferry_last_error());
        char name[32];
        (void)snprintf(name, sizeof name, found->has_numbered_devices ? "%s:%d" : "%s", found->name, ordinal);
        add_line(out, name, text_string(&line));
    }
}

static void add_default(text *out)
{
    const char *variable = setting_text(SETTING_BACKEND);
    const backend *chosen;
    int ordinal;
    SCOPED_TEXT(line);
    text_add(&line, "%s (%s)",
             backend_choose(&chosen, &ordinal, NULL) == FERRY_OK ? chosen->name : ferry_last_error(),
             variable ? "from FERRY_BACKEND" : "auto");
    add_line(out, "default", text_string(&line));
}

ferry_status print_info(FILE *to)
{
    SCOPED_TEXT(out);
    text_add(&out, "Ferry %s\n\nBackends\n", PACKAGE_VERSION);
    for (int index = 0; index < BACKEND_COUNT; index++)
        add_backend(&out, &backends[index]);
    add_default(&out);
    text_add(&out, "\nTopology\n");
    describe_topology(&out);
    text_add(&out, "\nFeatures\n");
    add_line(&out, "CUDA", CUDA_SUMMARY);
    add_line(&out, "NVTX", NVTX_SUMMARY);
    const char *nvrtc;
    add_line(&out, "NVRTC", nvrtc_find(&nvrtc) == FERRY_OK ? nvrtc : ferry_last_error());
    add_line(&out, "MPI", MPI_SUMMARY);
    add_line(&out, "DLPack", DLPACK_SUMMARY);
    add_line(&out, "CUPTI", CUPTI_SUMMARY);
    add_line(&out, "libdw", LIBDW_SUMMARY);
    add_line(&out, "Jansson", JANSSON_SUMMARY);
    const char *no_blas = host_load_blas();
    add_line(&out, "CBLAS", no_blas ? no_blas : CBLAS_SUMMARY);
    const char *no_fftw = fftw_load_for(FERRY_F64);
    no_fftw = no_fftw ? no_fftw : fftw_load_for(FERRY_F32);
    add_line(&out, "FFTW", no_fftw ? no_fftw : "yes");
    add_line(&out, "xxHash", XXHASH_SUMMARY);
    add_line(&out, "clock",
             clock_has_counter ? "the CPU's cycle counter"
                               : "clock_gettime: the CPU has no invariant cycle counter");
    return text_write(&out, to);
}
