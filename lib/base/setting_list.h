/* Every setting, in the order of the help: SETTING(NAME, flag, placeholder, help, type, letter, separator).
 * A row gives the id SETTING_NAME, the variable FERRY_NAME, the flag of `ferry run`, its help and its man
 * page. */
SETTING(BACKEND, "backend", "NAME",
        "host, sim, cuda, cuda:N or auto (the default), where the program names none", VALUE_TEXT)
SETTING(ENABLE_TAGS, "enable-tag", "TAGS",
        "the tags to time, such as 'app,ferry,-ferry.copy'; `ferry run` defaults to '*'", VALUE_TEXT,
        .separator = ',')
SETTING(OUTPUT, "output", "summary|brief|detailed|none",
        "what is printed to stderr at exit; summary when tags are on", VALUE_CHOICE, 'o')
SETTING(SAVE, "save", "FILE", "save the profile as JSON at exit; %p is the process id, %r the MPI rank",
        VALUE_PATTERN)
SETTING(TRACE, "trace", "FILE", "write a timeline for Perfetto, with device times; %p and %r as above",
        VALUE_PATTERN)
SETTING(TRACE_LIMIT, "trace-limit", "SIZE", "where a trace stops growing; 512MiB by default", VALUE_SIZE)
SETTING(DEVICE_TIME, "device-time", NULL, "time every kernel and copy on the device, without waiting for it",
        VALUE_SWITCH)
SETTING(FOREIGN, "foreign", NULL,
        "count the CUDA copies and waits that bypass Ferry; on for a program that does not link it",
        VALUE_SWITCH)
SETTING(CALLERS, "callers", NULL,
        "keep the call stack of each of Ferry's own transfers, as of foreign ones, and print the stacks",
        VALUE_SWITCH)
SETTING(ACTIVITIES, "activities", "kernel|memcpy|memset|runtime|driver|sync|marker",
        "what CUPTI collects, between commas, or none; the first three for a program "
        "that does not link Ferry",
        VALUE_SET, 'a', ',')
SETTING(PROFILE, "profile", "from_start|range",
        "record everything, or only between ferry_profile_start and _stop, or cudaProfilerStart and Stop",
        VALUE_CHOICE, 'p')
SETTING(SYNC_BEGIN, "sync-begin", NULL, "wait for the device when a region that is on begins", VALUE_SWITCH)
SETTING(SYNC_END, "sync-end", NULL, "wait for the device when a region that is on ends", VALUE_SWITCH)
SETTING(SHAPES, "shapes", NULL, "add types and shapes to the names of operations", VALUE_SWITCH)
SETTING(SIM_MEMORY, "sim-memory", "SIZE", "the capacity of the sim device; 16GiB by default", VALUE_SIZE)
SETTING(CACHE, "cache", "FOLDER",
        "where compiled kernels are kept, or 'off'; by default ferry/ in XDG_CACHE_HOME or ~/.cache",
        VALUE_PATH)
SETTING(CHECK_INDICES, "check-indices", NULL,
        "check every index that a kernel passes to FERRY_AT or ferry_deposit", VALUE_SWITCH)
SETTING(REPEATABLE_DEPOSITS, "repeatable-deposits", NULL, "make kernels' deposits repeat bit for bit",
        VALUE_SWITCH)
SETTING(GUARD, "guard", "REGION[=WORD,...]",
        "forbid copies inside a region. A word is a level (allow, log, forbid), a kind "
        "(to_device, to_host, device_copy, host_copy, wait), except:REASON or except:SIZE",
        VALUE_TEXT, .separator = ';')
SETTING(TRAP, "trap", NULL, "stop in the debugger, by SIGTRAP, where a guard logs or forbids", VALUE_SWITCH)
SETTING(BUDGET, "budget", "FILE", "hold the run's transfers to a budget; a run that fails it exits with 3",
        VALUE_PATH)
SETTING(WRITE_BUDGET, "write-budget", "FILE", "record this run's transfers as a budget", VALUE_PATH)
SETTING(STEP, "step", "REGION",
        "the time step, by which a recorded budget grows in longer runs; by default the region 'step'",
        VALUE_TEXT)
SETTING(WARMUP, "warmup", "STEPS",
        "how many first steps a recorded budget treats as set-up, which does not repeat; 1 by default",
        VALUE_NUMBER)
SETTING(FIND_WASTE, "find-waste", NULL,
        "hash what is copied, and report repeated uploads, round trips and tiny copies", VALUE_SWITCH)
SETTING(FAIL_ON_RACE, "fail-on-race", NULL,
        "on sim, exit with 3 if host code uses a buffer while an asynchronous copy does", VALUE_SWITCH)
SETTING(REVERSE_THREADS, "reverse-threads", NULL,
        "run each block of a ferry-nvcc program's kernels in the other order, to show a missing barrier",
        VALUE_SWITCH)
SETTING(BLOCK_TIMEOUT, "block-timeout", "SECONDS",
        "end a ferry-nvcc program if one block of a kernel runs longer; 60 by default, and 0 for never",
        VALUE_NUMBER)
SETTING(STOPWATCH, "stopwatch", NULL, "turn the program's stopwatches on", VALUE_SWITCH)
SETTING(DUMP, "dump", "FOLDER",
        "write the arrays that the program passes to ferry_dump there; %p and %r as above", VALUE_PATTERN)
SETTING(COMPARE, "compare", "FOLDER", "compare those arrays with an earlier dump", VALUE_PATTERN)
SETTING(RTOL, "rtol", "NUMBER", "the relative tolerance of that comparison; 0 by default", VALUE_REAL)
SETTING(ATOL, "atol", "NUMBER", "its absolute tolerance; 0 by default", VALUE_REAL)
SETTING(CUDA_AWARE_MPI, "cuda-aware-mpi", "no|yes",
        "whether MPI takes device memory; by default cuda asks MPI, and sim plays one that does not",
        VALUE_CHOICE)
