#include "format/healpix/theory.h"

#include <math.h>

#include "format/healpix/multipoles.h"
#include "format/healpix/words.h"
#include "sky/units.h"
#include "spectra/tt_shape.h"

#define C_AFFIXES "C|CL|CELL"
#define D_AFFIXES "D|DL|DELL"

#define CMB_KELVINS 2.7255 /* the unit of dimensionless spectra, such as those of CLASS */

/* In place of a spectrum of the theory: one that hslab does not use, or none at all. */
enum { OTHER_SPECTRUM = HSLAB_THEORY_SPECTRA, NO_SPECTRUM };

static const struct {
    const char *letters; /* which may be one word of a longer name */
    const char *whole;   /* HEALPix's names, which have to be the whole name */
} spectrum_names[NO_SPECTRUM] = {
    [HSLAB_THEORY_TT] = {"TT|TXT", "TEMPERATURE|T"},
    [HSLAB_THEORY_EE] = {"EE|EXE", "GRADIENT|GRAD|E"},
    [HSLAB_THEORY_BB] = {"BB|BXB", "CURL|B"},
    [HSLAB_THEORY_TE] = {"TE|ET|TXE|EXT", "GT|TG"},
    [OTHER_SPECTRUM] = {"TB|BT|EB|BE|PP|TP|PT|EP|PE|PHIPHI|TPHI|EPHI|TXB|EXB|PXP|TXP|EXP",
                        "CT|TC|CG|GC|NL"},
};

static size_t spectrum_named(const char *name)
{
    if (hslab_names_an_error(name))
        return OTHER_SPECTRUM;
    for (size_t s = 0; s < NO_SPECTRUM; s++) {
        const char *letters = spectrum_names[s].letters;
        if (hslab_name_has_word(name, letters) || hslab_name_spells(name, spectrum_names[s].whole))
            return s;
        if (hslab_name_spells_with(name, letters, C_AFFIXES "|" D_AFFIXES "|LENSED|UNLENSED"))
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

/* Whether a name is like C_l or ClTT. */
static bool says_cl(const char *name)
{
    const char *spectra = "TT|EE|BB|TE|ET";
    if (says_dl(name) || hslab_name_spells(name, spectra))
        return false;
    return hslab_name_has_word(name, C_AFFIXES) || hslab_name_spells_with(name, spectra, C_AFFIXES);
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

/* Whether a word is like TT or DlEE. Unlike a name, it may be prose, such as "be" or "txt". */
static bool is_spectrum_word(const char *word)
{
    if (!strpbrk(word, "TEBP") && hslab_name_has_word(word, "BE|ET|PT|TXT|EXT|EXP|EXE"))
        return false;
    for (size_t s = 0; s < NO_SPECTRUM; s++) {
        const char *letters = spectrum_names[s].letters;
        if (hslab_name_has_word(word, letters) ||
            hslab_name_spells_with(word, letters, C_AFFIXES "|" D_AFFIXES))
            return true;
    }
    return false;
}

/* List the spectra in the last line that has several or, if none has, those in all the lines. */
static enum hslab_status list_mentions(struct hslab_pool *pool, struct hslab_names *mentions,
                                       const char *preamble, struct hslab_error *err)
{
    char *rest = (char *)hslab_format(pool, err, "%s", preamble);
    if (!rest)
        return HSLAB_FAILED;
    struct hslab_names all = {0};
    struct hslab_range last = {0};
    while (rest) {
        char *line = strsep(&rest, "\r\n");
        const size_t before = all.count;
        while (line) {
            const char *word = strsep(&line, " \t,;|");
            if (is_spectrum_word(word) && hslab_names_add(pool, &all, word, err))
                return HSLAB_FAILED;
        }
        if (all.count > before + 1)
            last = (struct hslab_range){.begin = before, .end = all.count};
    }

    *mentions = all;
    if (last.end > 0)
        *mentions = (struct hslab_names){all.items + last.begin, last.end - last.begin};
    return HSLAB_OK;
}

/* A line such as "# l TT [uK^2] TE [uK^2]" has too many words to be a header, but still counts. */
static enum hslab_status name_from_preamble(struct hslab_pool *pool,
                                            struct hslab_multipole_file *file,
                                            struct hslab_error *err)
{
    for (size_t c = 0; c < file->count; c++)
        if (spectrum_named(file->columns[c].name) < HSLAB_THEORY_SPECTRA)
            return HSLAB_OK;
    struct hslab_names mentions;
    if (list_mentions(pool, &mentions, file->preamble, err))
        return HSLAB_FAILED;

    if (mentions.count == file->count) {
        for (size_t c = 0; c < file->count; c++)
            file->columns[c].name = mentions.items[c];
        return HSLAB_OK;
    }
    for (size_t s = 0; s < hslab_min(mentions.count, HSLAB_THEORY_SPECTRA); s++) {
        if (spectrum_named(mentions.items[s]) != s)
            return hslab_fail(err,
                              "%s: its comments speak of %s, but do not say which column that is; "
                              "add a header with one name for each column",
                              file->table.name, mentions.items[s]);
    }
    return HSLAB_OK;
}

/* Whether comments have D_l or l(l+1), as those of CLASS do. */
static bool speaks_of_dl(const char *preamble)
{
    static const char *const signs[] = {"D_l",   "D_L",   "D_ell",   "D_\\ell",
                                        "(l+1)", "(L+1)", "(l + 1)", "(ell+1)"};
    for (size_t i = 0; i < HSLAB_LENGTH(signs); i++)
        if (strstr(preamble, signs[i]))
            return true;
    return hslab_name_has_word(preamble, "DL|DLS");
}

/* Whether a line of the comments is CAMB's header: L and TT, padded to the width of the columns. */
static bool has_camb_header(const char *preamble)
{
    for (const char *hash = strchr(preamble, '#'); hash; hash = strchr(hash + 1, '#')) {
        const char *first = hash + 1 + strspn(hash + 1, " ");
        if (!hslab_starts_with(first, "L "))
            continue;
        const char *second = first + 1 + strspn(first + 1, " ");
        if (hslab_starts_with(second, "TT  "))
            return true;
    }
    return false;
}

/* Set *dl to whether a file holds D_l, if neither the user nor the names of its columns say. */
static enum hslab_status infer_dl(bool *dl, const struct hslab_multipole_file *file,
                                  const struct hslab_theory *theory, struct hslab_error *err)
{
    const enum hslab_tt_shape shape =
        hslab_tt_shape(theory->spectra[HSLAB_THEORY_TT], file->first_l, file->length);
    const bool from_camb = has_camb_header(file->preamble);
    const bool spoken_of = speaks_of_dl(file->preamble);
    *dl = shape == HSLAB_TT_PEAKED || (shape == HSLAB_TT_PLATEAU && (from_camb || spoken_of));
    if (*dl)
        return HSLAB_OK;

    const char *sign = NULL;
    if (spoken_of)
        sign = "its comments speak of";
    else if (from_camb && shape != HSLAB_TT_FALLING)
        sign = "it has the header of CAMB, which writes";
    else if (shape == HSLAB_TT_PLATEAU)
        sign = "its TT has the shape of the CMB's";
    if (!sign)
        return HSLAB_OK;
    return hslab_fail(err,
                      "%s: %s D_l = l(l+1)C_l/2pi; give --dl (to bandpower, --theory-dl) if it "
                      "holds that, or else call a column Cl_TT",
                      file->table.name, sign);
}

/* Set *dl to whether the columns whose names do not say C_l hold D_l. */
static enum hslab_status find_dl(bool *dl, const struct hslab_multipole_file *file,
                                 const size_t *places, const struct hslab_theory *theory,
                                 struct hslab_error *err)
{
    bool any_says_cl = false;
    for (size_t s = 0; s < HSLAB_THEORY_SPECTRA; s++) {
        if (places[s] == file->count)
            continue;
        const char *name = file->columns[places[s]].name;
        *dl |= says_dl(name);
        any_says_cl |= says_cl(name);
    }
    if (*dl || any_says_cl)
        return HSLAB_OK;
    return infer_dl(dl, file, theory, err);
}

/* Older CAMB wrote TT, EE and TE with no header. A third column that changes sign is not BB. */
static enum hslab_status check_unnamed_bb(const struct hslab_multipole_file *file, size_t place,
                                          const struct hslab_theory *theory,
                                          struct hslab_error *err)
{
    if (place == file->count || spectrum_named(file->columns[place].name) != NO_SPECTRUM)
        return HSLAB_OK;
    for (size_t l = 0; l < file->length; l++) {
        if (theory->spectra[HSLAB_THEORY_BB][l] < 0)
            return hslab_fail(err,
                              "%s: its third spectrum is negative at l = %zu, and so is not BB; "
                              "add a header with one name for each column",
                              file->table.name, l);
    }
    return HSLAB_OK;
}

static void dl_to_cl(double *spectrum, size_t length)
{
    spectrum[0] = 0;
    for (size_t l = 1; l < length; l++)
        spectrum[l] *= 2 * M_PI / (double)(l * (l + 1));
}

/* Set *kelvins to the unit in which a TT is as large as the CMB's, if it has that shape, or to 0.
 */
static enum hslab_status kelvins_by_size(double *kelvins, const struct hslab_multipole_file *file,
                                         const double *tt, struct hslab_error *err)
{
    *kelvins = 0;
    double *dl;
    if (HSLAB_NEW(file->table.pool, dl, file->length, err))
        return HSLAB_FAILED;
    for (size_t l = 0; l < file->length; l++)
        dl[l] = tt[l] * (double)(l * (l + 1)) / (2 * M_PI);
    const enum hslab_tt_shape shape = hslab_tt_shape(dl, file->first_l, file->length);
    if (shape != HSLAB_TT_PLATEAU && shape != HSLAB_TT_PEAKED)
        return HSLAB_OK;

    /* D_10 is about 1000 uK^2. The margins keep kelvins apart from the CMB's temperature. */
    static const double units[] = {1e-6, 1e-3, 1, CMB_KELVINS};
    for (size_t i = 0; i < HSLAB_LENGTH(units); i++) {
        const double in_microkelvins = dl[10] * pow(units[i] / 1e-6, 2);
        if (in_microkelvins > 400 && in_microkelvins < 2500)
            *kelvins = units[i];
    }
    return HSLAB_OK;
}

/* Set theory->kelvins. The size of TT comes before comments, which outlast a change of unit. */
static enum hslab_status find_unit(struct hslab_theory *theory,
                                   const struct hslab_multipole_file *file, const size_t *places,
                                   struct hslab_error *err)
{
    for (size_t s = 0; s < HSLAB_THEORY_SPECTRA && theory->kelvins == 0; s++) {
        if (places[s] < file->count && file->columns[places[s]].meaning.unit)
            theory->kelvins = hslab_kelvins_in_square(file->columns[places[s]].meaning.unit);
    }
    if (theory->kelvins > 0)
        return HSLAB_OK;

    if (kelvins_by_size(&theory->kelvins, file, theory->spectra[HSLAB_THEORY_TT], err))
        return HSLAB_FAILED;
    if (theory->kelvins == 0)
        theory->kelvins = hslab_kelvins_in_square(file->preamble);
    if (theory->kelvins == 0 && has_camb_header(file->preamble))
        theory->kelvins = 1e-6;
    return HSLAB_OK;
}

enum hslab_status hslab_read_theory(struct hslab_pool *pool, struct hslab_theory *theory,
                                    const char *name, bool dl, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_multipole_file file;
    if (hslab_multipoles_open(&local, &file, name, err) || name_from_preamble(&local, &file, err))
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
        if (s != HSLAB_THEORY_TT)
            theory->polarised = true;
    }

    if (places[HSLAB_THEORY_TT] == file.count && !theory->polarised)
        return hslab_fail(err, "%s: has none of the columns TT, EE, BB and TE", name);

    bool holds_dl = dl;
    if (check_unnamed_bb(&file, places[HSLAB_THEORY_BB], theory, err) ||
        find_dl(&holds_dl, &file, places, theory, err))
        return HSLAB_FAILED;
    for (size_t s = 0; holds_dl && s < HSLAB_THEORY_SPECTRA; s++) {
        if (places[s] < file.count && (dl || !says_cl(file.columns[places[s]].name)))
            dl_to_cl(theory->spectra[s], file.length);
    }
    return find_unit(theory, &file, places, err);
}
