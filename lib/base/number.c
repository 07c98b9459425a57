#include "base/number.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "base/number_chars.h"

#define HALF_DIGITS 11          /* binary digits of a float16 */
#define HALF_MIN_EXPONENT (-13) /* of its smallest normal value, as frexp() counts */
#define HALF_MAX 65504

/* In the next two functions, single means that the value is a float and not a double. */

static inline char *print_shortest(char *text, double value, bool single, bool fixed)
{
    char *limit = text + HSLAB_NUMBER_TEXT - 1;
    if (single)
        return hslab_float_to_chars(text, limit, (float)value, fixed);
    return hslab_double_to_chars(text, limit, value, fixed);
}

/*
 * The notation is that of %.15g, or of %.6g for a float, with a higher precision where the value
 * needs more digits. Returns the end of the text.
 */
static inline char *print_real(char *text, double value, bool single)
{
    const double size = fabs(value);
    const double smallest_fixed = single ? (double)1e-4F : 1e-4;
    const double large = single ? 1e6 : 1e15;
    if (size == 0 || (size >= smallest_fixed && size < large))
        return print_shortest(text, value, single, true);
    if (isnan(value))
        return stpcpy(text, "nan");

    char *end = print_shortest(text, value, single, false);
    if (size < large || isinf(value))
        return end;

    /* A large number is written out if it needs no zeros to reach its decimal point. */
    *end = '\0';
    const char *point = strchr(text, '.');
    const char *exponent = strchr(text, 'e');
    const long decimals = point ? exponent - point - 1 : 0;
    if (decimals >= strtol(exponent + 1, NULL, 10))
        return print_shortest(text, value, single, true);
    return end;
}

static char *print_integer(char *text, struct hslab_type type, const void *value)
{
    char *limit = text + HSLAB_NUMBER_TEXT - 1;
    uint64_t magnitude;
    if (type.size == sizeof magnitude)
        memcpy(&magnitude, value, sizeof magnitude); /* much quicker than a copy of any size */
    else
        magnitude = hslab_load_integer(type, value);
    if (type.kind == HSLAB_INT && magnitude > INT64_MAX) {
        *text++ = '-';
        magnitude = -magnitude;
    }
    return hslab_uint64_to_chars(text, limit, magnitude);
}

size_t hslab_print_number(char *text, struct hslab_type type, const void *value)
{
    char *end;
    if (type.kind != HSLAB_FLOAT)
        end = print_integer(text, type, value);
    else if (type.size == sizeof(float))
        end = print_real(text, *(const float *)value, true);
    else
        end = print_real(text, *(const double *)value, false);
    *end = '\0';
    return (size_t)(end - text);
}

float hslab_round_to_half(double value)
{
    if (!isfinite(value))
        return (float)value;
    int exponent;
    frexp(value, &exponent);
    if (exponent < HALF_MIN_EXPONENT)
        exponent = HALF_MIN_EXPONENT;
    const double step = ldexp(1, exponent - HALF_DIGITS);
    const double rounded = nearbyint(value / step) * step;
    return (float)(fabs(rounded) > HALF_MAX ? copysign(INFINITY, value) : rounded);
}

/* The decimal with the fewest digits that rounds to a positive, finite float16. */
static double shortest_decimal(float half)
{
    const int most_decimals = 12; /* which tell even the smallest values apart */
    for (int decimals = -(int)floor(log10((double)half)); decimals <= most_decimals; decimals++) {
        const double power = pow(10, abs(decimals));
        const double nearest = nearbyint(decimals < 0 ? half / power : half * power);

        /* Above a power of two the gap is wider, so the next decimal up may do as well. */
        for (int step = 0; step <= 1; step++) {
            const double digits = nearest + step;
            const double decimal = decimals < 0 ? digits * power : digits / power;
            if (hslab_round_to_half(decimal) == half)
                return decimal;
        }
    }
    return half;
}

size_t hslab_print_half(char *text, float value)
{
    double decimal = value;
    if (isfinite(value) && value != 0)
        decimal = copysign(shortest_decimal(fabsf(value)), decimal);
    return hslab_print_number(text, HSLAB_F64, &decimal);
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

/* Parse a number that has a plus sign, a D or a decimal comma, or is too small for a double. */
static bool parse_respelled(const char *text, size_t length, char decimal_mark, double *value)
{
    if (length > 1 && text[0] == '+' && text[1] != '-') {
        text++;
        length--;
    }
    if (length >= HSLAB_LONGEST_NUMBER)
        return false;

    char plain[HSLAB_LONGEST_NUMBER];
    for (size_t i = 0; i < length; i++) {
        plain[i] = text[i];
        if (text[i] == decimal_mark)
            plain[i] = '.';
        else if (text[i] == 'd' || text[i] == 'D')
            plain[i] = 'e';
        else if (text[i] == '.' || text[i] == '(')
            return false; /* the wrong decimal mark, or nan(...) */
    }
    plain[length] = '\0';
    if (hslab_double_from_chars(plain, plain + length, value) == plain + length)
        return true;

    /* from_chars() reports underflow as it does overflow, and strtod() tells them apart. */
    if (length == 0 || plain[0] == '+' || strspn(plain, "0123456789.eE+-") != length)
        return false;
    char *end;
    *value = strtod(plain, &end);
    return *end == '\0' && !isinf(*value);
}

bool hslab_parse_decimal(const char *text, size_t length, char decimal_mark, double *value)
{
    const char *end = text + length;
    if (decimal_mark == '.' && hslab_double_from_chars(text, end, value) == end)
        return end[-1] != ')'; /* not nan(...) */
    return parse_respelled(text, length, decimal_mark, value);
}

bool hslab_parse_real(const char *text, double *value)
{
    while (isspace((unsigned char)*text))
        text++;
    *value = 0;
    return hslab_parse_decimal(text, strlen(text), '.', value);
}

bool hslab_parse_integer(const char *text, size_t length, bool *negative, uint64_t *magnitude)
{
    const char *end = text + length;
    *negative = length > 0 && *text == '-';
    if (*negative || (length > 0 && *text == '+'))
        text++;
    return hslab_uint64_from_chars(text, end, magnitude) == end;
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
