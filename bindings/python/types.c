/* The element types as NumPy names them, and NumPy's rules for promoting them. Ferry's own types come from
 * the list in <ferry/each.h>, and ferry/_types.py takes them from here. */
#include "array.h"

#include <float.h>

// clang-format off
#define LETTER_OF(wide) _Generic((wide)0, double: 'f', int64_t: 'i', uint64_t: 'u', ferry_c128: 'c')
#define TYPE_ROW(type, dtype, wide, unused) [dtype] = {LETTER_OF(wide), sizeof(type)},
type_info types[] = {FERRY_ELEMENT_TYPES_(TYPE_ROW, 0) [BOOL_TYPE] = {'b', 1}, {'i', 1}, {'i', 2}, {'u', 2}, {'f', 2}};
// clang-format on
enum { TYPE_COUNT = sizeof types / sizeof *types };

/* Derive the rest of a row from its letter and its size. */
static void describe(type_info *type)
{
    static const char *const words[] = {
        ['b'] = "bool", ['i'] = "int", ['u'] = "uint", ['f'] = "float", ['c'] = "complex"};
    static const number_kind kinds[] = {['b'] = KIND_BOOL,
                                        ['i'] = KIND_INTEGER,
                                        ['u'] = KIND_INTEGER,
                                        ['f'] = KIND_REAL,
                                        ['c'] = KIND_COMPLEX};
    static const int significand_bits[] = {[2] = 11, [4] = FLT_MANT_DIG, [8] = DBL_MANT_DIG};
    type->kind = kinds[(int)type->letter];
    type->is_signed = type->letter == 'i';
    type->bits = type->kind == KIND_BOOL ? 1 : 8 * type->bytes - type->is_signed;
    if (type->kind >= KIND_REAL)
        type->bits = significand_bits[type->kind == KIND_COMPLEX ? type->bytes / 2 : type->bytes];
    (void)snprintf(type->name, sizeof type->name, type->kind == KIND_BOOL ? "%s" : "%s%d",
                   words[(int)type->letter], 8 * type->bytes);
}

int add_types(PyObject *module)
{
    OWNED_OBJECT rows = PyList_New(0);
    for (type_info *type = types; rows && type < types + TYPE_COUNT; type++) {
        describe(type);
        OWNED_OBJECT row = Py_BuildValue("sCi", type->name, type->letter, type->bytes);
        if (!row || (type <= &types[BOOL_TYPE] && PyList_Append(rows, row) < 0))
            return -1;
    }
    return PyModule_AddObjectRef(module, "TYPES", rows);
}

type_code float_type(number_kind kind, int bits)
{
    if (kind == KIND_COMPLEX)
        return bits <= FLT_MANT_DIG ? FERRY_C64 : FERRY_C128;
    return bits <= FLT_MANT_DIG ? FERRY_F32 : FERRY_F64;
}

/* The result has the higher kind, and the bits of the wider type. A signed integer and a wider unsigned one
 * need a still wider type, which for uint64 is float64. Between kinds, where the array API is silent, this is
 * NumPy's choice. */
type_code promoted_type(type_code a, type_code b)
{
    number_kind kind = types[a].kind > types[b].kind ? types[a].kind : types[b].kind;
    type_code wider = types[a].bits > types[b].bits ? a : b;
    if (kind >= KIND_REAL)
        return float_type(kind, types[wider].bits);
    if (types[wider].is_signed || (!types[a].is_signed && !types[b].is_signed))
        return wider;
    return wider == FERRY_U64 ? FERRY_F64 : FERRY_I64;
}

/* The answer is cached by the scalar's class. */
bool read_scalar_type(type_code *out, PyObject *object)
{
    static PyObject *by_class;
    if (!by_class && !(by_class = PyDict_New()))
        return false;
    PyObject *known = PyDict_GetItem(by_class, (PyObject *)Py_TYPE(object));
    *out = known ? (type_code)PyLong_AsLong(known) : NO_TYPE;
    if (known || !PyObject_HasAttrString(object, "dtype"))
        return true;
    OWNED_OBJECT dtype = PyObject_GetAttrString(object, "dtype");
    OWNED_OBJECT name = dtype ? PyObject_Str(dtype) : NULL;
    for (*out = 0; name && *out < TYPE_COUNT; ++*out)
        if (PyUnicode_CompareWithASCIIString(name, types[*out].name) == 0) {
            OWNED_OBJECT code = PyLong_FromLong(*out);
            return code && PyDict_SetItem(by_class, (PyObject *)Py_TYPE(object), code) == 0;
        }
    return name && PyErr_Format(PyExc_TypeError, "Ferry has no type %U", name);
}
