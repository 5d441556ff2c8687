/* Tests that words are read in any letter case in a Turkish locale, where "I" is not the capital of "i". */
#include "support/matrices.h"

#include <locale.h>
#include <strings.h>

SCENARIO(turkish)
{
    CHECK(setlocale(LC_ALL, "tr_TR.ISO-8859-9") && strcasecmp("I", "i") != 0);
    OK(ferry_open(&ctx, "SIM"));
    write_file("upper.mtx", "%%MATRIXMARKET MATRIX COORDINATE INTEGER SYMMETRIC\n1 1 1\n1 1 7.5\n");
    ferry_csr *matrix;
    OK(ferry_csr_read(&matrix, ctx, FERRY_F64, "upper.mtx"));
    VALUES(ferry_csr_values(kept_matrix(matrix)), 7.5);
}

TEST("a backend's name and a Matrix Market banner may be in capitals in a Turkish locale")
{
    SKIP_UNLESS(!is_built_with("-fsanitize"), "a sanitizer has its own strcasecmp, which knows no locale");
    SKIP_UNLESS(shell("localedef -i tr_TR -f ISO-8859-9 ./tr_TR.ISO-8859-9").status == 0,
                "no Turkish locale to compile");
    SUCCEEDS("LOCPATH=. FERRY_SIM_MEMORY=64MIB $SELF turkish");
}
