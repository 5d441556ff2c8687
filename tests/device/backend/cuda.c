/* Tests what only the CUDA backend does. */
#include "support/fixtures.h"

TEST("a GPU without memory pools opens, and frees an array only after the work that reads it")
{
    build_program("without_pools", "-D_GNU_SOURCE -rdynamic -I\"$SOURCE/tests\" -Wl,--no-as-needed -ldl",
                  "#include \"programs/without_pools.c\"\n");
    SKIP_UNLESS(on_backend("cuda"), "it needs a GPU");
    SKIP_UNLESS(!is_built_with("sanitize"), "a sanitizer needs the real dlsym");
    CONTAINS(SUCCEEDS("./without_pools").out, "no pool, mean 1000\n");
}
