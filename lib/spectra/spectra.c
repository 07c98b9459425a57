#include "spectra/spectra.h"

const char *const hslab_spectrum_names[HSLAB_SPECTRUM_KINDS] = {
    "TT", "EE", "BB", "TE", "ET", "TB", "BT", "EB", "BE",
};

/* Whether some set has a spectrum's first field, and that set or a later one has its second. */
static bool any_pair_has(enum hslab_spectrum kind, const struct hslab_set *sets, size_t count)
{
    const char *fields = hslab_spectrum_names[kind];
    bool found_first = false;
    for (size_t s = 0; s < count; s++) {
        if (hslab_component_of(&sets[s], fields[0]) != HSLAB_NO_COMPONENT)
            found_first = true;
        if (found_first && hslab_component_of(&sets[s], fields[1]) != HSLAB_NO_COMPONENT)
            return true;
    }
    return false;
}

struct hslab_spectrum_list hslab_choose_spectra(enum hslab_spectra_choice choice,
                                                const struct hslab_set *sets, size_t count)
{
    static const enum hslab_spectrum last_kind[] = {
        [HSLAB_SPECTRA_SAME] = HSLAB_BB,
        [HSLAB_SPECTRA_TE] = HSLAB_ET,
        [HSLAB_SPECTRA_ALL] = HSLAB_BE,
    };
    struct hslab_spectrum_list list = {0};
    for (enum hslab_spectrum kind = HSLAB_TT; kind <= last_kind[choice]; kind++) {
        if (any_pair_has(kind, sets, count))
            list.items[list.count++] = kind;
    }
    return list;
}

struct hslab_pair hslab_pair_at(size_t number, size_t sets)
{
    size_t first = 0;
    while (first < sets && number >= sets - first) {
        number -= sets - first;
        first++;
    }
    return (struct hslab_pair){.first = first, .second = first + number};
}

/* A unit as a factor: in parentheses, unless it is one word. NULL on failure. */
static const char *as_factor(struct hslab_pool *pool, const char *unit, struct hslab_error *err)
{
    if (strpbrk(unit, " /*.^-+0123456789"))
        return hslab_format(pool, err, "(%s)", unit);
    return unit;
}

enum hslab_status hslab_product_unit(struct hslab_pool *pool, const char **unit, const char *first,
                                     const char *second, struct hslab_error *err)
{
    *unit = NULL;
    if (!first || !second)
        return HSLAB_OK;
    const char *left = as_factor(pool, first, err);
    const char *right = as_factor(pool, second, err);
    if (!left || !right)
        return HSLAB_FAILED;
    if (strcmp(first, second) == 0)
        return HSLAB_FORMAT(pool, *unit, err, "%s^2", left);
    return HSLAB_FORMAT(pool, *unit, err, "%s*%s", left, right);
}
