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
