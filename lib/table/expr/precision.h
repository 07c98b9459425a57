/*
 * What a typed number means beside a column of float32 or float16. A file that was given 0.7 holds
 * the nearest value of its type, which is a little less. So, as in numpy, a 0.7 that is compared
 * with the column stands for that same value.
 */
#pragma once

#include <math.h>

#include "table/table.h"

static inline bool hslab_has_short_floats(const struct hslab_column *column)
{
    return hslab_same_type(column->type, HSLAB_F32);
}

/*
 * The nearest number that a column of short floats can hold. One beyond its range stays as it is.
 */
static inline double hslab_nearest_value(const struct hslab_column *column, double number)
{
    if (column->meaning.logical != HSLAB_HALF)
        return isinf((float)number) ? number : (float)number;
    if (number == 0 || !isfinite(number))
        return number;

    /* A float16 has 10 bits after its leading one, and none that is worth less than 2^-24. */
    const int last_bit = (int)fmax(ilogb(number) - 10, -24);
    return ldexp(rint(ldexp(number, -last_bit)), last_bit);
}
