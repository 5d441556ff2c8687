/* Every setting, in the order of the help: SETTING(NAME, flag, placeholder, help, type, letter, separator).
 * A row gives the id SETTING_NAME, the variable FERRY_NAME, the flag of `ferry run`, its help, its man
 * page and its completion. */
SETTING(OUTPUT, "output", "summary|brief|detailed|none", "what is printed to stderr at exit", VALUE_CHOICE,
        'o', .heading = "Reports")
SETTING(SAVE, "save", "FILE", "save the profile as JSON; %p is the process id, %r the MPI rank",
        VALUE_PATTERN)
SETTING(TRACE, "trace", "FILE", "write a timeline for Perfetto; %p and %r as above", VALUE_PATTERN)
SETTING(TRACE_LIMIT, "trace-limit", "SIZE", "where a trace stops growing (512MiB)", VALUE_SIZE)

SETTING(DEVICE_TIME, "device-time", NULL, "time every kernel and copy on the device, without waiting",
        VALUE_SWITCH, .heading = "What to measure")
SETTING(ENABLE_TAGS, "enable-tag", "TAGS", "the tags to time, such as 'app,ferry,-ferry.copy' ('*')",
        VALUE_TEXT, .separator = ',')
SETTING(FOREIGN, "foreign", NULL, "also count the CUDA copies and waits that bypass Ferry", VALUE_SWITCH)
SETTING(CALLERS, "callers", NULL, "keep and print the call stack of each transfer", VALUE_SWITCH)
SETTING(LIBRARIES, "libraries", "NAMES", "paths, shared objects and namespaces whose code is never a site",
        VALUE_TEXT, .separator = ',')
SETTING(FIND_WASTE, "find-waste", NULL, "report repeated uploads, round trips and tiny copies", VALUE_SWITCH)
SETTING(ACTIVITIES, "activities", "kernel|memcpy|memset|runtime|driver|sync|marker",
        "what CUPTI collects, between commas, or none", VALUE_SET, 'a', ',')
SETTING(PROFILE, "profile", "from_start|range", "with range, record only between cudaProfilerStart and Stop",
        VALUE_CHOICE, 'p')
SETTING(SYNC_BEGIN, "sync-begin", NULL, "wait for the device when a region that is on begins", VALUE_SWITCH)
SETTING(SYNC_END, "sync-end", NULL, "wait for the device when a region that is on ends", VALUE_SWITCH)
SETTING(SHAPES, "shapes", NULL, "add types and shapes to the names of operations", VALUE_SWITCH)
SETTING(STOPWATCH, "stopwatch", NULL, "turn the program's stopwatches on", VALUE_SWITCH)

SETTING(BUDGET, "budget", "FILE", "fail a run that transfers more than this budget allows", VALUE_PATH,
        .heading = "Keeping copies out")
SETTING(WRITE_BUDGET, "write-budget", "FILE", "record this run's transfers as a budget", VALUE_PATH)
SETTING(STEP, "step", "NAME", "the region or function that is one time step (the region step, or else found)",
        VALUE_TEXT)
SETTING(WARMUP, "warmup", "STEPS", "what happens only in so many first steps is set-up (8)", VALUE_NUMBER)
SETTING(GUARD, "guard", "REGION[=WORD,...]",
        "forbid copies in a region. A word is allow, log or forbid; a kind, such as to_host or wait; or "
        "except:REASON or except:SIZE",
        VALUE_TEXT, .separator = ';')
SETTING(TRAP, "trap", NULL, "stop in the debugger where a guard logs or forbids", VALUE_SWITCH)

SETTING(CHECK_INDICES, "check-indices", NULL, "check kernels' indices (on sim: 1, elsewhere: 0)",
        VALUE_SWITCH, .heading = "Finding wrong results")
SETTING(REPEATABLE_DEPOSITS, "repeatable-deposits", NULL, "make kernels' deposits repeat bit for bit",
        VALUE_SWITCH)
SETTING(DUMP, "dump", "FOLDER", "write the arrays of ferry_dump there; %p and %r as above", VALUE_PATTERN)
SETTING(COMPARE, "compare", "FOLDER", "compare those arrays with an earlier dump", VALUE_PATTERN)
SETTING(RTOL, "rtol", "NUMBER", "the relative tolerance of that comparison (0)", VALUE_REAL)
SETTING(ATOL, "atol", "NUMBER", "its absolute tolerance (0)", VALUE_REAL)
SETTING(FAIL_ON_RACE, "fail-on-race", NULL, "on sim, fail if the program has a race",
        VALUE_SWITCH)
SETTING(REVERSE_THREADS, "reverse-threads", NULL,
        "ferry-nvcc: reverse a block's threads, to show a missing barrier", VALUE_SWITCH)
SETTING(HAZARD_CHECKS, "hazard-checks", "sampled|all|off",
        "ferry-nvcc: which launches sim checks for races and bad memory", VALUE_CHOICE)
SETTING(BLOCK_TIMEOUT, "block-timeout", "SECONDS",
        "ferry-nvcc: end the run if a block takes longer (60; 0 for never)", VALUE_NUMBER)

SETTING(BACKEND, "backend", "NAME", "host, sim, cuda, cuda:N or auto, where the program names none (auto)",
        VALUE_TEXT, .heading = "The device")
SETTING(SIM_MEMORY, "sim-memory", "SIZE", "the capacity of the sim device (16GiB)", VALUE_SIZE)
SETTING(SIM_DEVICES, "sim-devices", "COUNT", "ferry-nvcc: how many devices there are (the budget's, or 1)",
        VALUE_NUMBER)
SETTING(SIM_MULTIPROCESSORS, "sim-multiprocessors", "COUNT",
        "ferry-nvcc: how many multiprocessors each has (the budget's, or 2)", VALUE_NUMBER)
SETTING(THRUST_VERSION, "thrust-version", "MAJOR.MINOR",
        "ferry-nvcc: whose copies and waits Thrust makes (the budget's, or its own)", VALUE_TEXT)
SETTING(CACHE, "cache", "FOLDER", "where compiled kernels are kept, or off (~/.cache/ferry)", VALUE_PATH)
SETTING(CUDA_AWARE_MPI, "cuda-aware-mpi", "no|yes",
        "whether MPI takes device memory (cuda asks MPI; sim: the budget's, or no)", VALUE_CHOICE)
