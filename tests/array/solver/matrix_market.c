/* Tests the Matrix Market reader: storage forms and text encodings against dense matrices written out here,
 * errors with their line numbers, and independence of the locale. */
#include "support/matrices.h"

#include <locale.h>

#define BANNER "%%MatrixMarket matrix "

static ferry_csr *read_matrix(const char *path)
{
    ferry_csr *matrix;
    OK(ferry_csr_read(&matrix, ctx, FERRY_F64, path));
    return kept_matrix(matrix);
}

static void expect_matrix(const char *contents, int64_t nonzeros, const double expected[9])
{
    if (contents)
        write_file("matrix.mtx", contents);
    const ferry_csr *matrix = read_matrix("matrix.mtx");
    CHECK(ferry_csr_rows(matrix) == 3 && ferry_csr_columns(matrix) == 3);
    EQUAL(ferry_csr_nonzeros(matrix), nonzeros);
    const double *dense = dense_of(matrix);
    for (int i = 0; i < 9; i++)
        EXPECT(dense[i] == expected[i], "entry %d is %g in:\n%s", i, dense[i], contents);
}

static const double symmetric[9] = {4, 0, -1.5, 0, 2, 0, -1.5, 0, 3};
static const char clean[] =
    BANNER "coordinate real general\n3 3 5\n1 1 4\n1 3 -1.5\n2 2 2\n3 1 -1.5\n3 3 3\n";

TEST("every spelling of a matrix reads like the clean file")
{
    static const char *const files[] = {
        clean,
        BANNER "coordinate real symmetric\n3 3 4\n3 3 3\n3 1 -1.5\n2 2 2\n1 1 4",
        BANNER "coordinate real symmetric\n3 3 4\n1 1 4\n1 3 -1.5\n2 2 2\n3 3 3\n",
        BANNER "coordinate real symmetric\n3 3 6\n1 1 1\n3 1 -1\n2 2 2\n3 3 3\n1 1 3\n3 1 -.5\n",
        BANNER "array real general\n3 3\n4\n0\n-1.5\n0\n2\n0\n-1.5\n0\n3\n",
        BANNER "array real symmetric\n3 3\n4\n0\n-1.5\n2\n0\n3\n",
        "\xEF\xBB\xBF" BANNER
        "coordinate real symmetric\r\n% note\r\n3 3 4\r\n1 1 4\r\n3 1 -1.5\r\n2 2 2\r\n3 3 3\r\n\r\n",
        BANNER "coordinate real symmetric\r3 3 4\r1 1 4\r3 1 -1.5\r2 2 2\r3 3 3\r",
        "\n  %%matrixmarket\tMATRIX Coordinate REAL Symmetric \n\n  %\n 3\t3  4\n\n1\t1\t4.0D+00\n3 1 -15d-1 "
        "% why\n%\n2 2 +2.\n3 3 .3E1\n"};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        expect_matrix(files[i], 5, symmetric);
    write_file("clean.mtx", clean);
    SUCCEEDS("iconv -f UTF-8 -t UTF-16 clean.mtx >matrix.mtx");
    expect_matrix(NULL, 5, symmetric);
}

TEST("skew-symmetric, pattern, integer and array files are filled in rightly")
{
    expect_matrix(BANNER "coordinate integer skew-symmetric\n3 3 2\n2 1 5\n3 2 -7\n", 4,
                  (double[]){0, -5, 0, 5, 0, 7, 0, -7, 0});
    expect_matrix(BANNER "array real skew-symmetric\n3 3\n1\n2\n3\n", 6,
                  (double[]){0, -1, -2, 1, 0, -3, 2, 3, 0});
    expect_matrix(BANNER "coordinate pattern symmetric\n3 3 2\n2 2\n3 1\n", 3,
                  (double[]){0, 0, 1, 0, 1, 0, 1, 0, 0});
    expect_matrix(BANNER "array integer general\n3 3\n1\n2\n3\n4\n5\n6\n7\n8\n9\n", 9,
                  (double[]){1, 4, 7, 2, 5, 8, 3, 6, 9});
}

TEST("SciPy's unsigned integers and gfortran's exponents are read")
{
    expect_matrix(BANNER "coordinate unsigned-integer symmetric\n3 3 2\n1 1 7\n3 2 18446744073709551615\n", 3,
                  (double[]){7, 0, 0, 0, 0, 0x1p64, 0, 0x1p64, 0});
    expect_matrix(BANNER "coordinate real general\n3 3 4\n1 1 1.500000000000000-100\n1 2 -0.25+101\n"
                         "2 2 -.5-307\n3 3 1.5D-100\n",
                  4, (double[]){1.5e-100, -0.25e101, 0, 0, -.5e-307, 0, 0, 0, 1.5e-100});
}

TEST("f32 takes what rounds to its largest value, and refuses a sum beyond it")
{
    ferry_csr *matrix;
    write_file("largest.mtx", BANNER "coordinate real general\n1 1 1\n1 1 3.4028235e+38\n");
    OK(ferry_csr_read(&matrix, ctx, FERRY_F32, "largest.mtx"));
    VALUES(ferry_csr_values(kept_matrix(matrix)), FLT_MAX);
    write_file("sum.mtx", BANNER "coordinate real general\n2 2 3\n1 1 2e38\n2 2 1\n1 1 2e38\n");
    FAILS(FERRY_ERR_FORMAT, "mtx:5: this entry repeats that of line 3, and the sum is too large for f32",
          ferry_csr_read(&matrix, ctx, FERRY_F32, "sum.mtx"));
}

TEST("a faulty file is refused, with its line")
{
    static const char *const cases[][2] = {
        {"coordinate real general\n2 2 3\n1 1 1\n", "mtx:3: the file ends after 1 of the 3"},
        {"coordinate real general\n2 2 1\n1 1 1\n2 2 1\n", "mtx:4: there are more entries than the 1"},
        {"coordinate real general\r\n2 2 1\r\n0 1 1\r\n", "mtx:3: the row is 0, outside 1 to 2"},
        {"coordinate real general\n2 2 1\n1 3 1\n", "mtx:3: the column is 3, outside 1 to 2"},
        {"coordinate real general\n9 9 1000000000000\n1 1 1\n",
         "mtx:3: the file ends after 1 of the 1000000000000"},
        {"coordinate real general\n2000000000 2000000000 1\n1 1 1\n", "mtx:2: 2000000000 rows are too many"},
        {"array real general\n2000000000 2000000000\n1\n", "mtx:3: the file ends after 1 of"},
        {"coordinate real general\n3000000000 1 1\n", "mtx:2: a matrix has at most"},
        {"coordinate real general\n2 -2 1\n", "mtx:2: the number of columns"},
        {"coordinate real general\n2 2 1\n1 1\n", "mtx:3: the value is missing"},
        {"coordinate real general\n2 2 1\n1 1 1,5\n", "mtx:3: \"1,5\" is not a number: the decimal mark"},
        {"coordinate real general\n2 2 1\n1 1 1.5-10\n", "mtx:3: \"1.5-10\" is not a number"},
        {"coordinate real general\n2 2 1\n1 1 15-100\n", "mtx:3: \"15-100\" is not a number"},
        {"coordinate real general\n2 2 1\n1 1 1.5e2-100\n", "mtx:3: \"1.5e2-100\" is not a number"},
        {"coordinate real general\n2 2 1\n1 1 1.5+400\n", "mtx:3: 1.5+400 is not a finite f64"},
        {"coordinate real symmetric\n2 2 2\n2 1 -1e308\n2 1 -1e308\n",
         "mtx:4: this entry repeats that of line 3"},
        {"coordinate real general\n2 2 1\n1 1 nan\n", "mtx:3: nan is not a finite f64"},
        {"coordinate real general\n2 2 1\n1 1 1 0\n", "mtx:3: \"0\" is one field more"},
        {"coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1\n", "mtx:4: this entry mirrors that of line 3"},
        {"coordinate real symmetric\n2 3 0\n", "mtx:2: a symmetric matrix is square"},
        {"coordinate real skew-symmetric\n2 2 1\n1 1 1\n", "mtx:3: a skew-symmetric"},
        {"coordinate complex general\n", "mtx:1: the matrix is complex"},
        {"coordinate real\n", "mtx:1: the banner needs four words"}};
    ferry_csr *matrix;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_file("bad.mtx", format("%s%s", BANNER, cases[i][0]));
        FAILS(FERRY_ERR_FORMAT, cases[i][1], ferry_csr_read(&matrix, ctx, FERRY_F64, "bad.mtx"));
    }
    SUCCEEDS("gzip -f bad.mtx; : >empty.mtx; echo 1 1 1 >bare.mtx");
    FAILS(FERRY_ERR_FORMAT, "gzip", ferry_csr_read(&matrix, ctx, FERRY_F64, "bad.mtx.gz"));
    FAILS(FERRY_ERR_FORMAT, "is empty", ferry_csr_read(&matrix, ctx, FERRY_F64, "empty.mtx"));
    FAILS(FERRY_ERR_FORMAT, "not a Matrix Market file", ferry_csr_read(&matrix, ctx, FERRY_F64, "bare.mtx"));
    FAILS(FERRY_ERR_FORMAT, "not a text file", ferry_csr_read(&matrix, ctx, FERRY_F64, "/dev/zero"));
    FAILS(FERRY_ERR_IO, "No such file", ferry_csr_read(&matrix, ctx, FERRY_F64, "missing.mtx"));
    FAILS(FERRY_ERR_IO, "directory", ferry_csr_read(&matrix, ctx, FERRY_F64, "."));
}

SCENARIO(decimal_comma)
{
    CHECK(setlocale(LC_NUMERIC, "comma") && *localeconv()->decimal_point == ',');
    open_context();
    expect_matrix(clean, 5, symmetric);
}

TEST("a decimal-comma locale changes nothing that is read or written")
{
    write_file("comma.def",
               "LC_NUMERIC\ndecimal_point \"<U002C>\"\nthousands_sep \"\"\ngrouping -1\nEND LC_NUMERIC\n");
    write_file("comma.map", "<code_set_name> ASCII\nCHARMAP\n<U0000>..<U007F> \\x00\nEND CHARMAP\n");
    SKIP_UNLESS(shell("localedef -c -f comma.map -i comma.def ./comma; test -f comma/LC_NUMERIC").status == 0,
                "no localedef");
    const char *report = SUCCEEDS("LOCPATH=. ferry run --save comma.json -- $SELF decimal_comma 2>&1").out;
    CONTAINS(report, "Ferry profile");
    for (int digits = 0; digits < 100; digits++)
        LACKS(report, format("%d,%d", digits / 10, digits % 10));
    CHECK(region_row(load_json("comma.json"), "ferry.kernel.spmv"));
}

TEST("the public spellings of the format read like their twins")
{
    SKIP_UNLESS(getenv("FERRY_TEST_DATA"), "FERRY_TEST_DATA is not set");
    static const char *const twins[][2] = {
        {"coordinate_pattern_symmetric_row", "coordinate_pattern_symmetric_row_general"},
        {"coordinate_symmetric_row", "coordinate_symmetric_row_general"},
        {"eye3_array", "permissive_banner_leading_spaces_eye3"},
        {"nist_ex1", "nist_ex1_freeformat"}};
    const char *folder = format("%s/matrix-market-forms", getenv("FERRY_TEST_DATA"));
    for (size_t i = 0; i < COUNT_OF(twins); i++) {
        const ferry_csr *a = read_matrix(format("%s/%s.mtx", folder, twins[i][0])),
                        *b = read_matrix(format("%s/%s.mtx", folder, twins[i][1]));
        CHECK(ferry_csr_rows(a) == ferry_csr_rows(b) && ferry_csr_nonzeros(a) == ferry_csr_nonzeros(b));
        CHECK(memcmp(dense_of(a), dense_of(b), (size_t)(8 * ferry_csr_rows(a) * ferry_csr_columns(a))) == 0);
    }
    EQUAL(*dense_of(read_matrix(format("%s/permissive_lines_indented.mtx", folder))), 1);
    ferry_csr *matrix;
    FAILS(FERRY_ERR_FORMAT, "complex",
          ferry_csr_read(&matrix, ctx, FERRY_F64, format("%s/eye3_complex.mtx", folder)));
}
