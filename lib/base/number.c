#include "base/number.h"

#include <ctype.h>
#include <fenv.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static bool reads_back(const char *text, double value, bool single)
{
    return (single ? strtof(text, NULL) : strtod(text, NULL)) == value;
}

static int print_real(char *text, double value, bool single)
{
    if (isnan(value))
        return snprintf(text, HSLAB_NUMBER_TEXT, "nan");
    int exponent;
    const bool power_of_two = fabs(frexp(value, &exponent)) == 0.5;
    const bool subnormal = fabs(value) < (single ? FLT_MIN : DBL_MIN);
    /* %g drops trailing zeros, so the first try covers every shorter text of a normal number. */
    for (int digits = subnormal ? 1 : single ? FLT_DIG : DBL_DIG;; digits++) {
        int length = snprintf(text, HSLAB_NUMBER_TEXT, "%.*g", digits, value);
        if (reads_back(text, value, single))
            return length;
        if (!power_of_two)
            continue;
        /* Floats lie twice as far apart above a power of two: the farther decimal may fit there. */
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
    return isdigit((unsigned char)*text) && !*end && !errno;
}

bool hslab_parse_real(const char *text, double *value)
{
    char respelled[128], *end;
    const size_t exponent = strcspn(text, "dD");
    if (text[exponent] && strlen(text) < sizeof respelled) {
        snprintf(respelled, sizeof respelled, "%s", text);
        respelled[exponent] = 'e';
        text = respelled;
    }
    errno = 0;
    *value = strtod(text, &end);
    return end != text && !*end && !(errno && isinf(*value)) && !strpbrk(text, "xX(");
}

bool hslab_parse_bytes(const char *text, size_t *bytes)
{
    static const char units[] = "KMGT";
    char *end;
    double value = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        value = ldexp(value, 10 * (int)(unit - units + 1));
        end++;
    }
    if (!(value >= 1 && value < 0x1p63) ||
        (*end && strcasecmp(end, "B") != 0 && strcasecmp(end, "iB") != 0))
        return false;
    *bytes = (size_t)value;
    return true;
}

bool hslab_parse_duration(const char *text, double *seconds)
{
    static const char units[] = "smhd";
    static const double lengths[] = {1, 60, 60 * 60, 24 * 60 * 60};
    char *end;
    *seconds = strtod(text, &end);
    const char *unit = *end && !end[1] ? strchr(units, *end) : NULL;
    *seconds *= unit ? lengths[unit - units] : 1;
    return end != text && (unit ? *seconds >= 0 : !*end && *seconds == 0);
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

enum hslab_status hslab_parse_shape(const char *option, const char *text, size_t most,
                                    size_t *shape, size_t *rank, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_names parts = {0};
    if (hslab_names_split(&local, &parts, text, strchr(text, 'x') ? 'x' : ',', err))
        return HSLAB_FAILED;
    bool valid = parts.count <= most;
    for (*rank = 0; valid && *rank < parts.count; ++*rank)
        valid = hslab_parse_count(hslab_trim((char *)parts.items[*rank]), &shape[*rank]) &&
                shape[*rank];
    return valid ? HSLAB_OK
                 : hslab_misuse(err, "%s needs up to %zu positive numbers, as in 64,32, not '%s'",
                                option, most, text);
}
