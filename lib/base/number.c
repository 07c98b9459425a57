#include "base/number.h"

#include <ctype.h>
#include <fenv.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

/* In the next two functions, single means that the value is a float and not a double. */

static bool reads_back(const char *text, double value, bool single)
{
    if (single)
        return strtof(text, NULL) == value;
    return strtod(text, NULL) == value;
}

/* Print with more and more digits, until the text reads back as the value. Returns its length. */
static int print_real(char *text, double value, bool single)
{
    if (isnan(value))
        return snprintf(text, HSLAB_NUMBER_TEXT, "nan");

    int exponent;
    const bool power_of_two = fabs(frexp(value, &exponent)) == 0.5;
    const bool subnormal = fabs(value) < (single ? FLT_MIN : DBL_MIN);

    /* %g drops trailing zeros, so this first try covers every shorter text of a normal number. */
    int digits = single ? FLT_DIG : DBL_DIG;
    if (subnormal)
        digits = 1;

    for (;; digits++) {
        int length = snprintf(text, HSLAB_NUMBER_TEXT, "%.*g", digits, value);
        if (reads_back(text, value, single))
            return length;
        if (!power_of_two)
            continue;

        /*
         * Floats lie twice as far apart above a power of two as below it. So the next decimal away
         * from zero may read back correctly even though the nearest decimal does not.
         */
        fesetround(value > 0 ? FE_UPWARD : FE_DOWNWARD);
        length = snprintf(text, HSLAB_NUMBER_TEXT, "%.*g", digits, value);
        fesetround(FE_TONEAREST);
        if (reads_back(text, value, single))
            return length;
    }
}

size_t hslab_print_number(char *text, struct hslab_type type, const void *value)
{
    if (type.kind == HSLAB_FLOAT && type.size == sizeof(float))
        return (size_t)print_real(text, *(const float *)value, true);
    if (type.kind == HSLAB_FLOAT)
        return (size_t)print_real(text, *(const double *)value, false);

    const uint64_t bits = hslab_load_integer(type, value);
    if (type.kind == HSLAB_INT)
        return (size_t)snprintf(text, HSLAB_NUMBER_TEXT, "%" PRId64, (int64_t)bits);
    return (size_t)snprintf(text, HSLAB_NUMBER_TEXT, "%" PRIu64, bits);
}

bool hslab_parse_count(const char *text, size_t *value)
{
    char *end;
    errno = 0;
    *value = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)text[0]))
        return false; /* strtoull() would accept a sign or a space */
    return *end == '\0' && errno == 0;
}

bool hslab_parse_real(const char *text, double *value)
{
    /* Fortran writes 1.5D3 for 1.5e3. */
    char respelled[128];
    const size_t exponent_at = strcspn(text, "dD");
    if (text[exponent_at] != '\0' && strlen(text) < sizeof respelled) {
        snprintf(respelled, sizeof respelled, "%s", text);
        respelled[exponent_at] = 'e';
        text = respelled;
    }

    char *end;
    errno = 0;
    *value = strtod(text, &end);
    if (end == text || *end != '\0')
        return false;
    if (errno != 0 && isinf(*value))
        return false;                    /* overflow */
    return strpbrk(text, "xX(") == NULL; /* strtod() would accept hexadecimal, and nan(...) */
}

bool hslab_parse_bytes(const char *text, size_t *bytes)
{
    static const char units[] = "KMGT";
    char *end;
    double value = strtod(text, &end);

    const char *unit = *end != '\0' ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        const int power_of_1024 = (int)(unit - units) + 1;
        value = ldexp(value, 10 * power_of_1024);
        end++;
    }

    if (*end != '\0' && strcasecmp(end, "B") != 0 && strcasecmp(end, "iB") != 0)
        return false;
    if (isnan(value) || value < 1 || value >= 0x1p63)
        return false;
    *bytes = (size_t)value;
    return true;
}

bool hslab_parse_duration(const char *text, double *seconds)
{
    static const char units[] = "smhd";
    static const double unit_seconds[] = {1, 60, 60 * 60, 24 * 60 * 60};
    char *end;
    *seconds = strtod(text, &end);
    if (end == text)
        return false;
    if (*end == '\0')
        return *seconds == 0; /* only 0 needs no unit */

    const char *unit = strchr(units, *end);
    if (!unit || end[1] != '\0')
        return false;
    *seconds *= unit_seconds[unit - units];
    return *seconds >= 0;
}

double hslab_square_within(double radius)
{
    double square = radius * radius;
    while (sqrt(square) > radius)
        square = nextafter(square, 0);
    while (sqrt(nextafter(square, INFINITY)) <= radius)
        square = nextafter(square, INFINITY);
    return square;
}

/* Whether every part is a positive count. *parsed is set to how many parts were read into counts.
 */
static bool parse_positive_counts(struct hslab_names parts, size_t *counts, size_t *parsed)
{
    for (size_t i = 0; i < parts.count; i++) {
        const char *part = hslab_trim((char *)parts.items[i]);
        if (!hslab_parse_count(part, &counts[i]) || counts[i] == 0)
            return false;
        *parsed = i + 1;
    }
    return true;
}

enum hslab_status hslab_parse_shape(const char *option, const char *text, size_t most,
                                    size_t *shape, size_t *rank, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const char separator = strchr(text, 'x') ? 'x' : ',';
    struct hslab_names parts = {0};
    if (hslab_names_split(&local, &parts, text, separator, err))
        return HSLAB_FAILED;

    *rank = 0;
    if (parts.count > most || !parse_positive_counts(parts, shape, rank))
        return hslab_misuse(err, "%s needs up to %zu positive numbers, as in 64,32, not '%s'",
                            option, most, text);
    return HSLAB_OK;
}
