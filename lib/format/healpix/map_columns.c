#include "format/healpix/map_columns.h"

#include <ctype.h>
#include <strings.h>

#include "base/number.h"

/* Whether a name has a letter as a word of its own, as Q_STOKES, Q-POLARISATION and MAP_Q do. */
static bool has_letter_as_word(const char *name, char letter)
{
    for (const char *c = name; *c; c++) {
        const bool starts_word = c == name || !isalpha((unsigned char)c[-1]);
        const bool ends_word = !isalpha((unsigned char)c[1]);
        if (*c == letter && starts_word && ends_word)
            return true;
    }
    return false;
}

/* The first column, from first on, that is named for a Stokes parameter; or fits->columns. */
static size_t find_stokes(const struct hslab_fits *fits, size_t first, char letter)
{
    for (size_t c = first; c < fits->columns; c++) {
        const struct hslab_keyword name = hslab_fits_column_keyword(fits, "TTYPE", c);
        if (has_letter_as_word(name.text, letter))
            return c;
    }
    return fits->columns;
}

struct hslab_map_columns hslab_guess_map_columns(const struct hslab_fits *fits, size_t first)
{
    const size_t i = find_stokes(fits, first, 'I');
    const size_t q = find_stokes(fits, first, 'Q');
    const size_t u = find_stokes(fits, q, 'U');
    if (u < fits->columns) {
        if (i < fits->columns)
            return (struct hslab_map_columns){.count = 3, .items = {i, q, u}};
        if (q > first) /* I has another name, such as TEMPERATURE */
            return (struct hslab_map_columns){.count = 3, .items = {q - 1, q, u}};
        return (struct hslab_map_columns){.count = 2, .items = {q, u}};
    }

    /* Having three columns does not make a map polarised: the second may as well be N_OBS. */
    const bool says_polarised = hslab_fits_keyword(fits, "POLAR").text[0] == 'T';
    if (says_polarised && fits->columns >= first + 3)
        return (struct hslab_map_columns){.count = 3, .items = {first, first + 1, first + 2}};
    return (struct hslab_map_columns){.count = 1, .items = {first}};
}

/* Find a column by its name or, failing that, by its number from 1. Returns whether it exists. */
static bool find_column(struct hslab_names names, const char *wanted, size_t *column)
{
    for (size_t c = 0; c < names.count; c++) {
        if (strcasecmp(wanted, names.items[c]) == 0) {
            *column = c;
            return true;
        }
    }

    size_t number;
    if (!hslab_parse_count(wanted, &number))
        return false;
    *column = number - 1;
    return number >= 1 && number <= names.count;
}

enum hslab_status hslab_find_map_columns(struct hslab_map_columns *columns,
                                         const struct hslab_fits *fits, const char *fields,
                                         struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_names wanted = {0};
    if (hslab_names_split(&local, &wanted, fields, ',', err))
        return HSLAB_FAILED;
    if (wanted.count > HSLAB_SKY_COMPONENTS)
        return hslab_misuse(err, "--fields names %zu columns, but a map is I, or Q,U, or I,Q,U",
                            wanted.count);

    struct hslab_names names = {0};
    for (size_t c = 0; c < fits->columns; c++) {
        const struct hslab_keyword name = hslab_fits_column_keyword(fits, "TTYPE", c);
        if (hslab_names_add(&local, &names, name.text, err))
            return HSLAB_FAILED;
    }

    *columns = (struct hslab_map_columns){.count = wanted.count};
    for (size_t i = 0; i < wanted.count; i++) {
        if (!find_column(names, wanted.items[i], &columns->items[i]))
            return hslab_fail_unknown(err, fits->name, "column", wanted.items[i], names.items,
                                      names.count);
    }
    return HSLAB_OK;
}
