/* Writing and parsing .npy files. */
#include "array/npy.h"

#include "array/npy_type.h"
#include "base/file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAGIC_BYTES = 6, ALIGNMENT = 64, MAX_HEADER_BYTES = 1 << 16 };

static const char magic[] = "\x93NUMPY";
static const char native_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';

void npy_add_header(text *file, const ferry_array *layout)
{
    SCOPED_TEXT(header);
    text_add(&header, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (",
             element_bytes(layout->dtype) == 1 ? '|' : native_order, (char)dtype_kind_of(layout->dtype),
             (int)element_bytes(layout->dtype));
    for (int d = 0; d < layout->ndim; d++)
        text_add(&header, "%s%" PRId64 "%s", d ? ", " : "", layout->shape[d], layout->ndim == 1 ? "," : "");
    text_add(&header, "), }");
    size_t length =
        (MAGIC_BYTES + 4 + header.bytes.count + ALIGNMENT) / ALIGNMENT * ALIGNMENT - MAGIC_BYTES - 4;
    file->failed |= header.failed;
    text_add(file, "%s%c%c%c%c%-*s\n", magic, 1, 0, (int)(length & 0xFF), (int)(length >> 8), (int)length - 1,
             text_string(&header));
}

ferry_status npy_write(const char *path, const host_values *values)
{
    SCOPED_TEXT(file);
    npy_add_header(&file, &values->layout);
    text_add_bytes(&file, values->data, array_bytes(&values->layout));
    return file_replace(path, &file);
}

#define SPACES " \t\r\n"

/* What follows a key of the header, a Python dictionary; "" if there is none. */
static const char *value_of(const char *header, const char *key)
{
    const char *found = strstr(header, key);
    if (!found)
        return "";
    found += strlen(key);
    found += strspn(found, "'\"" SPACES);
    return found + strspn(found, ":" SPACES);
}

typedef struct {
    npy_type type;
    bool is_transposed;
    int ndim;
    int64_t shape[MAX_DIMENSIONS];
} npy_header;

static ferry_status parse_shape(npy_header *out, const char *rest)
{
    REQUIRE(*rest++ == '(', "its header has no shape");
    while (*(rest += strspn(rest, ",L" SPACES)) != ')') {
        char *end;
        REQUIRE(out->ndim < MAX_DIMENSIONS, "it has more than %d dimensions", MAX_DIMENSIONS);
        out->shape[out->ndim++] = strtoll(rest, &end, 10);
        REQUIRE(end != rest, "its shape is damaged");
        rest = end;
    }
    return FERRY_OK;
}

static ferry_status parse_header(npy_header *out, const char *header)
{
    const char *type = value_of(header, "descr"), *order = value_of(header, "fortran_order");
    REQUIRE(*type != '[' && *type != '(', "its elements are records, and Ferry's are numbers");
    type += *type == 'u'; /* Python 2's mark of a Unicode string */
    REQUIRE((*type == '\'' || *type == '"') && (*order == 'T' || *order == 'F'), "its header is damaged");
    out->is_transposed = *order == 'T';
    char spelling[24];
    (void)snprintf(spelling, sizeof spelling, "%.*s", (int)strcspn(type + 1, "'\""), type + 1);
    TRY(npy_type_parse(&out->type, spelling));
    return parse_shape(out, value_of(header, "shape"));
}

static ferry_status read_header(npy_header *out, FILE *file)
{
    unsigned char start[MAGIC_BYTES + 2], size[4] = {0};
    REQUIRE(fread(start, 1, sizeof start, file) == sizeof start && memcmp(start, magic, MAGIC_BYTES) == 0,
            "it is not a .npy file");
    REQUIRE(start[MAGIC_BYTES] >= 1 && start[MAGIC_BYTES] <= 3,
            "it is of version %d, and this Ferry reads 1 to 3", start[MAGIC_BYTES]);
    REQUIRE(fread(size, start[MAGIC_BYTES] == 1 ? 2 : 4, 1, file) == 1 && !size[2] && !size[3],
            "its header is cut short, or longer than %d bytes", MAX_HEADER_BYTES);
    size_t length = size[0] | (size_t)size[1] << 8;
    char *header = calloc(1, length + 1);
    REQUIRE_MEMORY(header);
    bool is_whole = fread(header, 1, length, file) == length;
    ferry_status status =
        is_whole ? parse_header(out, header) : FAIL(FERRY_ERR_FORMAT, "its header is cut short");
    free(header);
    return status;
}

/* From the file's type and order of axes to the layout's. */
static ferry_status convert_values(host_values *values, const npy_header *header)
{
    const ferry_array *layout = &values->layout;
    unsigned char *from = values->data, *to = malloc(array_bytes(layout) + 1);
    REQUIRE_MEMORY(to);
    for (int64_t i = 0, size = array_size(layout); i < size; i++) {
        int64_t source = header->is_transposed ? 0 : i;
        for (int d = layout->ndim; header->is_transposed && d-- > 0;)
            source = source * layout->shape[d] + i / layout->strides[d] % layout->shape[d];
        npy_type_convert(to + i * element_bytes(layout->dtype), layout->dtype,
                         from + source * header->type.bytes, header->type);
    }
    free(from);
    values->data = to;
    return FERRY_OK;
}

static ferry_status read_values(host_values *out, FILE *file, const ferry_array *like)
{
    npy_header header = {0};
    TRY(read_header(&header, file));
    TRY(array_describe(&out->layout, npy_type_loads_as(header.type, like), header.ndim, header.shape));
    size_t bytes = (size_t)(array_size(&out->layout) * header.type.bytes);
    struct stat about;
    REQUIRE(fstat(fileno(file), &about) == 0 && about.st_size - ftell(file) == (int64_t)bytes,
            "%s needs %zu bytes, but it has %" PRId64, label_array(&out->layout).string, bytes,
            (int64_t)(about.st_size - ftell(file)));
    out->data = malloc(bytes + 1);
    REQUIRE_MEMORY(out->data);
    REQUIRE(fread(out->data, 1, bytes, file) == bytes, "it is cut short");
    bool is_ready = bytes == array_bytes(&out->layout) && header.type.kind != 'b' &&
                    !header.type.is_swapped && !header.is_transposed;
    return is_ready ? FERRY_OK : convert_values(out, &header);
}

ferry_status npy_read(host_values *out, const char *path, const ferry_array *like)
{
    FILE *file = fopen(path, "re");
    REQUIRE_OR(FERRY_ERR_IO, file, "cannot open %s: %s", path, strerror(errno));
    ferry_status status = read_values(out, file, like);
    (void)fclose(file);
    REQUIRE_OR(status == FERRY_ERR_MEMORY ? status : FERRY_ERR_FORMAT, status == FERRY_OK,
               "cannot read %s: %s", path, ferry_last_error());
    return FERRY_OK;
}
