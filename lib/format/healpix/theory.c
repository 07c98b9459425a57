#include "format/healpix/theory.h"

#include <math.h>

#include "format/healpix/multipoles.h"
#include "format/healpix/words.h"

#define C_AFFIXES "C|CL|CELL"
#define D_AFFIXES "D|DL|DELL"

/* In place of a spectrum of the theory: one that hslab does not use, or none at all. */
enum { OTHER_SPECTRUM = HSLAB_THEORY_SPECTRA, NO_SPECTRUM };

static const struct {
    const char *letters; /* which may be one word of a longer name */
    const char *whole;   /* HEALPix's names, which have to be the whole name */
} spectrum_names[NO_SPECTRUM] = {
    [HSLAB_THEORY_TT] = {"TT", "TEMPERATURE|T"},
    [HSLAB_THEORY_EE] = {"EE", "GRADIENT|GRAD|E"},
    [HSLAB_THEORY_BB] = {"BB", "CURL|B"},
    [HSLAB_THEORY_TE] = {"TE|ET", "GT|TG"},
    [OTHER_SPECTRUM] = {"TB|BT|EB|BE|PP|TP|PT|EP|PE|PHIPHI|TPHI|EPHI", "CT|TC|CG|GC|NL"},
};

static size_t spectrum_named(const char *name)
{
    if (hslab_name_is_auxiliary(name))
        return OTHER_SPECTRUM;
    for (size_t s = 0; s < NO_SPECTRUM; s++) {
        const char *letters = spectrum_names[s].letters;
        if (hslab_name_has_word(name, letters) || hslab_name_spells(name, spectrum_names[s].whole))
            return s;
        if (hslab_name_spells_with(name, letters, C_AFFIXES "|" D_AFFIXES))
            return s;
    }
    return NO_SPECTRUM;
}

/* Whether a name is like D_l, DlTT or l(l+1)C_l/2pi. */
static bool says_dl(const char *name)
{
    const char *spectra = "TT|EE|BB|TE|ET";
    if (hslab_name_has_word(name, D_AFFIXES "|PI"))
        return true;
    return hslab_name_spells_with(name, spectra, D_AFFIXES) && !hslab_name_spells(name, spectra);
}

/* Set the column of each spectrum, or file->count if it has none. */
static void find_columns(size_t *places, const struct hslab_multipole_file *file)
{
    for (size_t s = 0; s < HSLAB_THEORY_SPECTRA; s++)
        places[s] = file->count;
    bool any_named = false;
    for (size_t c = 0; c < file->count; c++) {
        const size_t s = spectrum_named(file->columns[c].name);
        if (s >= HSLAB_THEORY_SPECTRA)
            continue;
        places[s] = hslab_min(places[s], c);
        any_named = true;
    }

    /* Beside named columns, only a first one such as C_l goes by its place. */
    const size_t by_place = any_named ? 1 : hslab_min(file->count, HSLAB_THEORY_SPECTRA);
    for (size_t c = 0; c < by_place; c++) {
        if (spectrum_named(file->columns[c].name) != NO_SPECTRUM)
            break;
        if (places[c] == file->count)
            places[c] = c;
    }
}

static void dl_to_cl(double *spectrum, size_t length)
{
    spectrum[0] = 0;
    for (size_t l = 1; l < length; l++)
        spectrum[l] *= 2 * M_PI / (double)(l * (l + 1));
}

enum hslab_status hslab_read_theory(struct hslab_pool *pool, struct hslab_theory *theory,
                                    const char *name, bool dl, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_multipole_file file;
    if (hslab_multipoles_open(&local, &file, name, err))
        return HSLAB_FAILED;
    size_t places[HSLAB_THEORY_SPECTRA];
    find_columns(places, &file);

    *theory = (struct hslab_theory){.name = name, .length = file.length};
    for (size_t s = 0; s < HSLAB_THEORY_SPECTRA; s++) {
        if (places[s] == file.count) {
            if (HSLAB_NEW(pool, theory->spectra[s], file.length, err))
                return HSLAB_FAILED;
            continue;
        }
        if (hslab_multipoles_read(pool, &theory->spectra[s], &file, places[s], err))
            return HSLAB_FAILED;
        if (dl || says_dl(file.columns[places[s]].name))
            dl_to_cl(theory->spectra[s], file.length);
        if (s != HSLAB_THEORY_TT)
            theory->polarised = true;
    }

    if (places[HSLAB_THEORY_TT] == file.count && !theory->polarised)
        return hslab_fail(err, "%s: has none of the columns TT, EE, BB and TE", name);
    return HSLAB_OK;
}
