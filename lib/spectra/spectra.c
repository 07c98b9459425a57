#include "spectra/spectra.h"

const char *const hslab_spectrum_names[HSLAB_SPECTRUM_KINDS] = {
    "TT", "EE", "BB", "TE", "ET", "TB", "BT", "EB", "BE",
};

const char *const hslab_series_names[HSLAB_SERIES][HSLAB_SPECTRUM_KINDS] = {
    {"TT", "EE", "BB", "TE", "ET", "TB", "BT", "EB", "BE"},
    {"sigma_TT", "sigma_EE", "sigma_BB", "sigma_TE", "sigma_ET", "sigma_TB", "sigma_BT", "sigma_EB",
     "sigma_BE"},
    {"theory_TT", "theory_EE", "theory_BB", "theory_TE", "theory_ET", "theory_TB", "theory_BT",
     "theory_EB", "theory_BE"},
};

/* Whether a set has a spectrum's first field, and it or a later set of its group the second. */
static bool any_pair_has(enum hslab_spectrum kind, const struct hslab_set *sets,
                         const struct hslab_pairs *pairs)
{
    const char *fields = hslab_spectrum_names[kind];
    for (size_t group = 0; group < pairs->group_count; group++) {
        const struct hslab_range places = hslab_group_places(pairs, group);
        bool found_first = false;
        for (size_t place = places.begin; place < places.end; place++) {
            const struct hslab_set *set = &sets[pairs->members[place]];
            if (hslab_component_of(set, fields[0]) != HSLAB_NO_COMPONENT)
                found_first = true;
            if (found_first && hslab_component_of(set, fields[1]) != HSLAB_NO_COMPONENT)
                return true;
        }
    }
    return false;
}

struct hslab_spectrum_list hslab_choose_spectra(enum hslab_spectra_choice choice,
                                                const struct hslab_set *sets,
                                                const struct hslab_pairs *pairs)
{
    static const enum hslab_spectrum last_kind[] = {
        [HSLAB_SPECTRA_SAME] = HSLAB_BB,
        [HSLAB_SPECTRA_TE] = HSLAB_ET,
        [HSLAB_SPECTRA_ALL] = HSLAB_BE,
    };
    struct hslab_spectrum_list list = {0};
    for (enum hslab_spectrum kind = HSLAB_TT; kind <= last_kind[choice]; kind++) {
        if (any_pair_has(kind, sets, pairs))
            list.items[list.count++] = kind;
    }
    return list;
}

size_t hslab_spectrum_place(const struct hslab_spectrum_list *list, enum hslab_spectrum kind)
{
    size_t place = 0;
    while (place < list->count && list->items[place] != kind)
        place++;
    return place;
}

enum hslab_spectrum hslab_spectrum_of(char first, char second)
{
    for (enum hslab_spectrum kind = HSLAB_TT; kind < HSLAB_BE; kind++) {
        if (hslab_spectrum_names[kind][0] == first && hslab_spectrum_names[kind][1] == second)
            return kind;
    }
    return HSLAB_BE;
}

enum hslab_spectrum hslab_spectrum_partner(enum hslab_spectrum kind)
{
    switch (kind) {
    case HSLAB_EE:
        return HSLAB_BB;
    case HSLAB_BB:
        return HSLAB_EE;
    case HSLAB_EB:
        return HSLAB_BE;
    case HSLAB_BE:
        return HSLAB_EB;
    default:
        return kind;
    }
}

struct hslab_band_windows hslab_list_windows(const struct hslab_spectrum_list *kinds)
{
    struct hslab_band_windows list = {0};
    for (size_t k = 0; k < kinds->count; k++) {
        const enum hslab_spectrum kind = kinds->items[k];
        const enum hslab_spectrum partner = hslab_spectrum_partner(kind);
        list.items[list.count++] = (struct hslab_band_window){.to = kind, .from = kind};
        if (partner != kind)
            list.items[list.count++] = (struct hslab_band_window){.to = kind, .from = partner};
    }
    return list;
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
