#include "format/lines/kinds.h"

#include <math.h>
#include <stdio.h>

#include "base/number.h"
#include "base/utf8.h"
#include "format/lines/usual_kinds.h"

#define SAFE_LENGTH 200 /* of a number that cannot overflow with an exponent of two digits */
#define SHORT_EXPONENT_LENGTH 4 /* as in e+05 */

static inline bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* Not 0 if any of eight bytes is not a digit. A digit is 0x30 to 0x39, so adding 6 keeps its 3. */
static inline uint64_t find_non_digits(const char *text)
{
    const uint64_t each_byte = 0x0101010101010101;
    uint64_t bytes;
    memcpy(&bytes, text, sizeof bytes);
    const uint64_t as_it_is = bytes ^ 0x30 * each_byte;
    const uint64_t raised = (bytes + 6 * each_byte) ^ 0x30 * each_byte;
    return (as_it_is | raised) & 0xf0 * each_byte;
}

static inline bool all_digits(const char *text, size_t length)
{
    /* Three words that overlap cover the usual lengths, with no branch that depends on which. */
    if (length >= 8 && length <= 24) {
        const size_t last = length - 8;
        return (find_non_digits(text) | find_non_digits(text + last / 2) |
                find_non_digits(text + last)) == 0;
    }
    for (size_t i = 0; i < length; i++)
        if (!is_digit(text[i]))
            return false;
    return true;
}

/* Whether the mark in a number such as 1,234 could separate thousands. digits follows any sign. */
static inline bool could_group_thousands(const char *digits, const char *mark, const char *end)
{
    if (end - mark != 4 || mark == digits || mark - digits > 3)
        return false;
    return digits[0] != '0' && all_digits(mark + 1, 3);
}

/* Whether text is digits, and then perhaps an exponent such as e+05. */
static inline bool is_usual_fraction(const char *text, size_t length)
{
    if (length > SHORT_EXPONENT_LENGTH) {
        const char *exponent = text + length - SHORT_EXPONENT_LENGTH;
        if (exponent[0] == 'e' || exponent[0] == 'E') {
            const bool has_sign = exponent[1] == '+' || exponent[1] == '-';
            return has_sign && all_digits(exponent + 2, 2) &&
                   all_digits(text, length - SHORT_EXPONENT_LENGTH);
        }
    }
    return all_digits(text, length);
}

static bool is_one_of(const char *text, size_t length, const char *const *words)
{
    for (; *words; words++)
        if (**words == *text && strlen(*words) == length && memcmp(*words, text, length) == 0)
            return true;
    return false;
}

enum hslab_cell_kind hslab_text_kind(const char *text, size_t length)
{
    if (length == 0)
        return HSLAB_CELL_EMPTY;
    if (memchr(text, '\0', length) || !hslab_is_utf8(text, length))
        return HSLAB_CELL_NOT_TEXT;
    return HSLAB_CELL_WORD;
}

/* The kind of a cell that starts as a number might. mark is the first byte after its digits. */
static enum hslab_cell_kind unusual_number_kind(const char *text, const char *digits,
                                                const char *mark, const char *end)
{
    const size_t length = (size_t)(end - text);
    const bool has_comma = *mark == ',' && end - mark > 1 && is_digit(mark[1]);
    double value;
    if (!hslab_parse_decimal(text, length, has_comma ? ',' : '.', &value))
        return hslab_text_kind(text, length);
    if (isnan(value))
        return HSLAB_CELL_NAN;
    if (!has_comma)
        return *mark == '.' ? HSLAB_CELL_POINT : HSLAB_CELL_REAL;
    if (could_group_thousands(digits, mark, end))
        return HSLAB_CELL_COMMA_OR_THOUSANDS;
    return HSLAB_CELL_COMMA;
}

static enum hslab_cell_kind unusual_kind(const char *text, const char *digits, const char *mark,
                                         const char *end)
{
    static const char *const nulls[] = {"NA",   "na",   "N/A",  "n/a",  "#N/A", "null",
                                        "NULL", "Null", "None", "<NA>", "\\N",  NULL};
    static const char *const bools[] = {"true", "True", "TRUE", "false", "False", "FALSE", NULL};
    const size_t length = (size_t)(end - text);
    if (length <= strlen("false")) {
        if (is_one_of(text, length, nulls))
            return HSLAB_CELL_NULL;
        if (is_one_of(text, length, bools))
            return HSLAB_CELL_BOOL;
    }
    if (mark < end && (mark > digits || strchr(".,iInN", *mark)))
        return unusual_number_kind(text, digits, mark, end);
    return hslab_text_kind(text, length);
}

enum hslab_cell_kind hslab_cell_kind(const char *text, size_t length)
{
    if (length == 0)
        return HSLAB_CELL_EMPTY;
    const char *end = text + length;
    const bool negative = *text == '-';
    const char *digits = text + (negative | (*text == '+')); /* signs are too random for a branch */
    const char *mark = digits;
    while (mark < end && is_digit(*mark))
        mark++;

    if (mark > digits && length < SAFE_LENGTH) {
        if (mark == end)
            return hslab_integer_kind(negative, digits, (size_t)(end - digits));
        if (*mark == '.' && is_usual_fraction(mark + 1, (size_t)(end - mark - 1)))
            return could_group_thousands(digits, mark, end) ? HSLAB_CELL_POINT_OR_THOUSANDS
                                                            : HSLAB_CELL_POINT;
    }
    return unusual_kind(text, digits, mark, end);
}

bool hslab_double_keeps_digits(struct hslab_text_cell cell)
{
    while (cell.length > 1 && (*cell.text < '1' || *cell.text > '9')) {
        cell.text++; /* a sign or a leading zero */
        cell.length--;
    }
    bool negative;
    uint64_t magnitude;
    if (hslab_parse_integer(cell.text, cell.length, &negative, &magnitude)) {
        const double rounded = (double)magnitude;
        if (rounded < 0x1p64 && (uint64_t)rounded == magnitude)
            return true;
        if (magnitude % 10 != 0)
            return false;
    }

    /* Zeros at the end, as in 1989000000000000000000000000000000, need not be exact. */
    size_t significant = cell.length;
    while (significant > 1 && cell.text[significant - 1] == '0')
        significant--;
    double value;
    if (significant >= SAFE_LENGTH || !hslab_parse_decimal(cell.text, cell.length, '.', &value))
        return false;
    char printed[SAFE_LENGTH + HSLAB_NUMBER_TEXT]; /* such as 1.989e+33 */
    snprintf(printed, sizeof printed, "%.*e", (int)significant - 1, value);
    return printed[0] == cell.text[0] && memcmp(printed + 2, cell.text + 1, significant - 1) == 0;
}
