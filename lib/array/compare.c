/* Downloading arrays and comparing their elements, for dumps and for ferry_check_agreement. */
#include "array/compare.h"

#include "array/copy.h"
#include "base/float_traps.h"
#include "profile/ledger/entry.h"

#include <inttypes.h>
#include <stdlib.h>

ferry_status host_values_take(host_values *out, ferry_site site, const ferry_array *array)
{
    TRY(array_describe(&out->layout, array->dtype, array->ndim, array->shape));
    out->data = malloc(array_bytes(array) + 1);
    REQUIRE_MEMORY(out->data);
    return array_download(site, REASON_PROFILER, out->data, array);
}

void host_values_free(host_values *values)
{
    free(values->data);
}

ferry_status check_tolerances(double rtol, double atol)
{
    HOLD_FLOAT_TRAPS();
    REQUIRE(rtol >= 0 && atol >= 0 && isfinite(rtol + atol),
            "the tolerances must be finite and not negative: rtol is %s and atol %s",
            label_number(rtol, 6).string, label_number(atol, 6).string);
    return FERRY_OK;
}

ferry_status comparison_start(comparison *out, double rtol, double atol)
{
    TRY(check_tolerances(rtol, atol));
    *out = (comparison){.rtol = rtol, .atol = atol};
    return FERRY_OK;
}

/* Here and below, `i` counts the two parts of a complex element separately. */
static double value_at(const host_values *values, int64_t i)
{
    ferry_dtype type = part_type(values->layout.dtype);
    if (is_float(type))
        return load_real(type, values->data, i);
    uint64_t bits = load_integer(type, values->data, i);
    return is_signed(type) ? (double)(int64_t)bits : (double)bits;
}

static label label_value(const host_values *values, int64_t i)
{
    ferry_dtype type = part_type(values->layout.dtype);
    if (is_float(type))
        return label_number(value_at(values, i), type == FERRY_F32 ? 9 : 17);
    label out;
    (void)snprintf(out.string, sizeof out.string, is_signed(type) ? "%" PRId64 : "%" PRIu64,
                   load_integer(type, values->data, i));
    return out;
}

static void describe(difference *out, const host_values *values, const host_values *reference, int64_t i)
{
    const ferry_array *layout = &values->layout;
    SCOPED_TEXT(index);
    for (int d = 0; d < layout->ndim; d++)
        text_add(&index, "%s%" PRId64 "%s", d ? "," : "[",
                 out->where.index / layout->strides[d] % layout->shape[d], d + 1 == layout->ndim ? "]" : "");
    if (is_complex(layout->dtype))
        text_add(&index, "%s", i % 2 ? ".im" : ".re");
    (void)snprintf(out->description, sizeof out->description, "%.100s%s is %s, not %s", out->where.array,
                   text_string(&index), label_value(values, i).string, label_value(reference, i).string);
}

/* Below 0 if the elements agree. */
static double excess_at(const comparison *found, const host_values *values, const host_values *reference,
                        int64_t i)
{
    ferry_dtype type = values->layout.dtype;
    double value = value_at(values, i), expected = value_at(reference, i), distance = fabs(value - expected);
    if (is_integer(type)) {
        bool are_equal = load_integer(type, values->data, i) == load_integer(type, reference->data, i);
        return are_equal ? -1 : fmax(distance, 1);
    }
    if (value == expected || (isnan(value) && isnan(expected)))
        return -1;
    if (!isfinite(distance))
        return INFINITY;
    double magnitude = is_complex(type) ? hypot(expected, value_at(reference, i ^ 1)) : fabs(expected);
    double allowed = found->atol + found->rtol * magnitude;
    if (distance <= allowed)
        return -1;
    return found->atol + found->rtol > 0 ? distance / allowed : distance;
}

void compare_values(comparison *found, const char *name, const host_values *values,
                    const host_values *reference)
{
    HOLD_FLOAT_TRAPS();
    int64_t worst = -1, parts = is_complex(values->layout.dtype) ? 2 : 1;
    for (int64_t element = 0, size = array_size(&values->layout); element < size; element++) {
        int64_t i = element * parts;
        if (parts == 2 && excess_at(found, values, reference, i + 1) > excess_at(found, values, reference, i))
            i++;
        double excess = excess_at(found, values, reference, i);
        if (excess < 0 || (found->differing++ > 0 && excess <= found->worst.excess))
            continue;
        worst = i;
        found->worst.where = (ferry_difference){.array = name,
                                                .index = element,
                                                .value = value_at(values, i),
                                                .reference = value_at(reference, i)};
        found->worst.excess = excess;
        if (found->differing == 1) {
            found->first = found->worst;
            describe(&found->first, values, reference, i);
        }
    }
    if (worst >= 0)
        describe(&found->worst, values, reference, worst);
}

void comparison_print(text *out, const comparison *found)
{
    if (found->differing == 1)
        text_add(out, "%s", found->first.description);
    else
        text_add(out, "%" PRId64 " elements differ. The first: %s. The worst: %s", found->differing,
                 found->first.description, found->worst.description);
}
