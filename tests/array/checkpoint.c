/* Tests saving and loading .npy files, against NumPy and through the ledger. */
#include "support/fixtures.h"

#include <signal.h>
#include <sys/resource.h>

static ferry_array *loaded(const char *path)
{
    ferry_array *array;
    OK(ferry_load(&array, ctx, path));
    return kept(array);
}

TEST("arrays of every type, of no dimensions or no elements, come back bit for bit")
{
    static const int64_t shapes[][4] = {
        {0}, {1, 0}, {1, 5}, {3, 2, 3, 4}}; /* the number of dimensions first */
    for (ferry_dtype dtype = FERRY_F32; dtype <= FERRY_U8; dtype++)
        for (size_t i = 0; i < COUNT_OF(shapes); i++) {
            ferry_array *array = zeros(dtype, (int)shapes[i][0], shapes[i] + 1),
                        *again = zeros(dtype, (int)shapes[i][0], shapes[i] + 1);
            const double *bits = random_reals(24);
            size_t bytes = ferry_array_bytes(array);
            OK(ferry_to_device(array, bits, bytes));
            OK(ferry_save("a.npy", array));
            ferry_array *back = loaded("a.npy");
            OK(ferry_load_into(again, "a.npy"));
            EQUAL(ferry_array_dtype(back), dtype);
            EQUAL(ferry_array_ndim(back), shapes[i][0]);
            EQUAL(ferry_array_bytes(back), bytes);
            CHECK(memcmp(bytes_in(back), bits, bytes) == 0 && memcmp(bytes_in(again), bits, bytes) == 0);
        }
}

TEST("NumPy reads a saved view, and its files load in either order of bytes and of axes")
{
    const char *python = "/usr/bin/python3 -c 'import numpy as n";
    SKIP_UNLESS(shell("%s'", python).status == 0, "NumPy is not installed");
    ferry_array *matrix = array_of(FERRY_F64, SHAPE(2, 3), (double[]){0, 1, 2, 3, 4, 5}), *column;
    OK(ferry_select(&column, matrix, 1, 2));
    OK(ferry_save("column.npy", kept(column)));
    SUCCEEDS("%s; assert n.load(\"column.npy\").tolist() == [2, 5]\n"
             "n.save(\"theirs.npy\", n.asfortranarray(n.arange(6, 12, dtype=\">i4\").reshape(2, 3)))\n"
             "n.save(\"pair.npy\", [8., 9.]); n.save(\"text.npy\", [\"a\"])'",
             python);
    VALUES(loaded("theirs.npy"), 6, 7, 8, 9, 10, 11);
    OK(ferry_load_into(column, "pair.npy"));
    VALUES(matrix, 0, 1, 8, 3, 4, 9);
    FAILS(FERRY_ERR_FORMAT, "no type like <U1", ferry_load(&column, ctx, "text.npy"));
}

/* The format's start, and a header padded to 118 bytes. `bytes` are in printf's notation. */
static void write_pair(const char *descr, const char *bytes)
{
    SUCCEEDS("printf '\\223NUMPY\\1\\0\\166\\0%%-117s\\n%s' "
             "\"{'descr':\t%s, 'fortran_order': False, 'shape': (2,)}\" >pair.npy",
             bytes, descr);
}

TEST("a type loads by any of its spellings, and a narrow one is widened")
{
    static const struct {
        const char *descr, *bytes;
        ferry_dtype dtype;
        double first, second;
    } files[] = {{"'>f'", "\\77\\200\\0\\0\\300\\0\\0\\0", FERRY_F32, 1, -2},
                 {"u'uint8'", "\\1\\377", FERRY_U8, 1, 255},
                 {"'?'", "\\0\\377", FERRY_U8, 0, 1},
                 {"'b'", "\\200\\177", FERRY_I32, -128, 127},
                 {"'>i2'", "\\200\\0\\1\\2", FERRY_I32, -32768, 258},
                 {"'<H'", "\\377\\377\\1\\2", FERRY_U32, 65535, 513},
                 {"'>f2'", "\\373\\377\\0\\1", FERRY_F32, -65504, 0x1p-24}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        write_pair(files[i].descr, files[i].bytes);
        EQUAL(ferry_array_dtype(loaded("pair.npy")), files[i].dtype);
        VALUES(loaded("pair.npy"), files[i].first, files[i].second);
    }
    ferry_array *wide = zeros(FERRY_I64, SHAPE(2)), *none;
    FAILS(FERRY_ERR_MISMATCH, "holds f32[2]", ferry_load_into(wide, "pair.npy"));
    write_pair("'i1'", "\\377\\2");
    OK(ferry_load_into(wide, "pair.npy"));
    VALUES(wide, -1, 2);
    FAILS(FERRY_ERR_MISMATCH, "holds i32[2]", ferry_load_into(zeros(FERRY_U32, SHAPE(2)), "pair.npy"));
    write_pair("[('x', 'u1')]", "\\1\\2");
    FAILS(FERRY_ERR_FORMAT, "records", ferry_load(&none, ctx, "pair.npy"));
}

TEST("a save and a load are one entry each, at the caller's line")
{
    ferry_array *array = zeros(FERRY_F64, SHAPE(100));
    ferry_counter *counted = counter();
    int line = __LINE__ + 1;
    OK(ferry_save("a.npy", array));
    EQUAL(ferry_counter_count(counted, ALL_KINDS), 1);
    EQUAL(row_at(counted, 0).bytes, 800);
    EQUAL(row_at(counted, 0).site.line, line);
    OK(ferry_load_into(array, "a.npy"));
    EQUAL(ferry_counter_count(counted, ALL_KINDS), 2);
}

TEST("a file that is missing, cut short or of another shape is refused, and the array stays as it was")
{
    ferry_array *array = VECTOR(FERRY_F64, 1, 2, 3), *none = array;
    OK(ferry_save("four.npy", zeros(FERRY_F64, SHAPE(4))));
    OK(ferry_save("single.npy", zeros(FERRY_F32, SHAPE(3))));
    SUCCEEDS("head -c -1 four.npy >cut.npy");
    FAILS(FERRY_ERR_MISMATCH, "four.npy holds f64[4], but the array is f64[3]",
          ferry_load_into(array, "four.npy"));
    FAILS(FERRY_ERR_MISMATCH, "holds f32[3]", ferry_load_into(array, "single.npy"));
    FAILS(FERRY_ERR_FORMAT, "needs 32 bytes, but it has 31", ferry_load_into(array, "cut.npy"));
    FAILS(FERRY_ERR_IO, "cannot open absent.npy", ferry_load(&none, ctx, "absent.npy"));
    FAILS(FERRY_ERR_IO, "cannot write no/a.npy", ferry_save("no/a.npy", array));
    CHECK(!none);
    VALUES(array, 1, 2, 3);
}

SCENARIO(save_on_full_disk)
{
    open_context();
    ferry_array *large = zeros(FERRY_F64, SHAPE(100000));
    CHECK(signal(SIGXFSZ, SIG_IGN) != SIG_ERR && setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, 4096}) == 0);
    FAILS(FERRY_ERR_IO, "File too large", ferry_save("kept/a.npy", large));
}

TEST("a save that runs out of room leaves the earlier checkpoint, and nothing else")
{
    SUCCEEDS("mkdir kept");
    OK(ferry_save("kept/a.npy", VECTOR(FERRY_F64, 1, 2, 3)));
    SUCCEEDS("$SELF save_on_full_disk && [ \"$(ls kept)\" = a.npy ]");
    VALUES(loaded("kept/a.npy"), 1, 2, 3);
}
