/* The Python extension's functions for transfer counters, guards and reports. */
#include "module.h"

FUNCTION(counter_start)
{
    ferry_counter_options options = {sizeof options};
    ferry_counter *counter;
    PARSE("I", &options.exempt.reasons);
    return counter_object(ferry_count_transfers_with(&counter, &options), &counter);
}

FUNCTION(counter_stop)
{
    ferry_counter *counter;
    PARSE("O&", as_counter, &counter);
    ferry_counter_stop(counter);
    Py_RETURN_NONE;
}

static PyObject *decoded(const char *string)
{
    return string ? PyUnicode_DecodeUTF8(string, (Py_ssize_t)strlen(string), "replace") : Py_NewRef(Py_None);
}

FUNCTION(counter_rows)
{
    ferry_counter *counter;
    PARSE("O&", as_counter, &counter);
    PyObject *rows = PyList_New(0);
    ferry_transfer_row row = {sizeof row};
    for (size_t i = 0;
         rows && i < ferry_counter_rows(counter) && ferry_counter_row(&row, counter, i) == FERRY_OK; i++) {
        PyObject *fields =
            Py_BuildValue("IIKKdNiNNN", row.kind, row.reason, (unsigned long long)row.count,
                          (unsigned long long)row.bytes, row.waited, decoded(row.site.file), row.site.line,
                          decoded(row.site.function), decoded(row.region), PyBool_FromLong(row.may_block));
        if (!fields || PyList_Append(rows, fields) < 0)
            Py_CLEAR(rows);
        Py_XDECREF(fields);
    }
    return rows;
}

/* Return a counter's report as a string, or the profile's summary if the argument is None. */
FUNCTION(report)
{
    ferry_counter *counter;
    PARSE("O&", as_counter, &counter);
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return PyErr_NoMemory();
    ferry_status status = WITHOUT_GIL(counter ? ferry_counter_report(counter, stream)
                                              : ferry_profile_print(stream, FERRY_OUTPUT_SUMMARY));
    PyObject *result = NULL;
    if (fclose(stream) != 0)
        PyErr_NoMemory();
    else
        result = status == FERRY_OK ? decoded(text) : conclude(status);
    free(text);
    return result;
}

FUNCTION(guard_push)
{
    unsigned kinds;
    int level;
    PARSE("Ii", &kinds, &level);
    return conclude(ferry_guard_push(kinds, (ferry_guard_level)level));
}

FUNCTION(guard_pop)
{
    PARSE("");
    return conclude(ferry_guard_pop());
}

PyMethodDef ledger_methods[] = {METHOD(counter_start),
                                METHOD(counter_stop),
                                METHOD(counter_rows),
                                METHOD(report),
                                METHOD(guard_push),
                                METHOD(guard_pop),
                                {0}};
