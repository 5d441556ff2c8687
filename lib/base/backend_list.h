/* The backends: BACKEND(name, capabilities...), with the capabilities of `backend` in backends.h. Each has a
 * folder of that name, with a function name_load. "auto" takes the first GPU backend that finds a device. */
BACKEND(host, .is_device = false)
BACKEND(sim, .is_device = true, .is_simulated = true)
BACKEND(cuda, .is_device = true, .is_gpu = true, .has_numbered_devices = true, .has_graphs = true,
        .has_native_streams = true)
