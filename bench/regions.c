/* The workload of bench/scale.py. `regions CALLS NAMES` begins and ends CALLS regions, cycling through NAMES
 * distinct names. */
#include <ferry/ferry.h>
#include <stdlib.h>

int main(int count, char **words)
{
    long calls = count == 3 ? strtol(words[1], NULL, 10) : 0, names = calls ? strtol(words[2], NULL, 10) : 0;
    ferry_region *regions = names > 0 ? calloc((size_t)names, sizeof *regions) : NULL;
    if (!regions)
        return EXIT_FAILURE;
    for (long i = 0; i < names; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "region %ld", i);
        regions[i] = ferry_region_register(name, "app");
    }
    for (long i = 0; i < calls; i++) {
        ferry_region_begin(regions[i % names]);
        (void)ferry_region_end(regions[i % names]);
    }
    free(regions);
}
