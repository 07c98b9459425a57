#include "format/healpix/map_columns.h"

#include <ctype.h>
#include <strings.h>

#include "base/number.h"
#include "format/healpix/words.h"

#define INTENSITY_WORDS "I|T|TEMP|TEMPERATURE|INTENSITY"
#define POLARISATION_WORDS "P|POL|POLARISATION|POLARIZATION"
#define STOKES_AFFIXES "STOKES|POL|POLARISATION|POLARIZATION|MAP"

const char *const hslab_stokes_names[] = {"I_STOKES", "Q_STOKES", "U_STOKES"};

enum hslab_stokes hslab_stokes_named(const char *name)
{
    /* Q and U go first, since T_Q is more likely the temperature of Q than the Q of T. */
    if (hslab_name_has_word(name, "Q") || hslab_name_spells_with(name, "Q", STOKES_AFFIXES))
        return HSLAB_STOKES_Q;
    if (hslab_name_has_word(name, "U") || hslab_name_spells_with(name, "U", STOKES_AFFIXES))
        return HSLAB_STOKES_U;
    if (hslab_name_has_word(name, INTENSITY_WORDS) ||
        hslab_name_spells_with(name, "I|T", STOKES_AFFIXES))
        return HSLAB_STOKES_I;
    return HSLAB_NOT_STOKES;
}

/* A search among the candidates. A function that finds no column returns their count. */
struct search {
    struct hslab_map_candidates candidates;
    bool has_signal; /* if all columns are auxiliary, as in a map of noise, none is passed over */
};

static const char *name_of(const struct search *search, size_t c)
{
    return search->candidates.items[c].name.text;
}

static bool may_be_signal(const struct search *search, size_t c)
{
    return !search->has_signal || !hslab_name_is_auxiliary(name_of(search, c));
}

static struct search start_search(struct hslab_map_candidates candidates)
{
    struct search search = {.candidates = candidates};
    for (size_t c = 0; c < candidates.count; c++) {
        if (!hslab_name_is_auxiliary(name_of(&search, c)))
            search.has_signal = true;
    }
    return search;
}

/* Whether two names differ in just one letter, as Q_STOKES_INP and U_STOKES_INP do. */
static bool are_siblings(const char *a, const char *b)
{
    if (strlen(a) != strlen(b))
        return false;
    size_t differences = 0;
    for (size_t i = 0; a[i]; i++) {
        if (toupper((unsigned char)a[i]) == toupper((unsigned char)b[i]))
            continue;
        if (!isalpha((unsigned char)a[i]))
            return false;
        differences++;
    }
    return differences == 1;
}

/* The first column that is named for a parameter and, unless model is NULL, is its sibling. */
static size_t find_stokes(const struct search *search, enum hslab_stokes wanted, const char *model)
{
    for (size_t c = 0; c < search->candidates.count; c++) {
        const char *name = name_of(search, c);
        if (!may_be_signal(search, c) || hslab_stokes_named(name) != wanted)
            continue;
        if (!model || are_siblings(name, model))
            return c;
    }
    return search->candidates.count;
}

/* The column for a parameter that goes with column q. */
static size_t find_companion(const struct search *search, enum hslab_stokes wanted, size_t q)
{
    const size_t sibling = find_stokes(search, wanted, name_of(search, q));
    return sibling < search->candidates.count ? sibling : find_stokes(search, wanted, NULL);
}

static struct hslab_map_columns polarised_columns(const struct search *search, size_t q, size_t u)
{
    const size_t i = find_companion(search, HSLAB_STOKES_I, q);
    if (i < search->candidates.count)
        return (struct hslab_map_columns){.count = 3, .items = {i, q, u}};

    /* I may have a name that says nothing, such as SIGNAL. */
    const size_t first = hslab_min(q, u);
    if (first > 0 && may_be_signal(search, first - 1) &&
        hslab_stokes_named(name_of(search, first - 1)) == HSLAB_NOT_STOKES)
        return (struct hslab_map_columns){.count = 3, .items = {first - 1, q, u}};
    return (struct hslab_map_columns){.count = 2, .items = {q, u}};
}

/* The column of an unpolarised map. Only a plain name counts here: T_DUST is not the signal. */
static size_t find_scalar(const struct search *search)
{
    for (size_t c = 0; c < search->candidates.count; c++) {
        if (hslab_name_spells_with(name_of(search, c), "I|T|TEMPERATURE|INTENSITY|SIGNAL",
                                   STOKES_AFFIXES))
            return c;
    }
    size_t c = 0;
    while (!may_be_signal(search, c))
        c++;
    return c;
}

/* Whether the two columns after a map's first could be its Q and U, for all that they are called.
 */
static bool could_be_polarisation(const struct search *search, size_t first)
{
    if (first + HSLAB_SKY_COMPONENTS > search->candidates.count)
        return false;
    for (size_t c = 1; c < HSLAB_SKY_COMPONENTS; c++) {
        const enum hslab_stokes named = hslab_stokes_named(name_of(search, first + c));
        if (!may_be_signal(search, first + c) || (named != HSLAB_NOT_STOKES && named != c))
            return false;
    }
    return true;
}

struct hslab_map_columns hslab_guess_map_columns(struct hslab_map_candidates candidates,
                                                 bool says_polarised)
{
    const struct search search = start_search(candidates);
    const size_t q = find_stokes(&search, HSLAB_STOKES_Q, NULL);
    if (q < candidates.count) {
        const size_t u = find_companion(&search, HSLAB_STOKES_U, q);
        if (u < candidates.count)
            return polarised_columns(&search, q, u);
    }

    const size_t i = find_scalar(&search);
    if (says_polarised && could_be_polarisation(&search, i))
        return (struct hslab_map_columns){.count = 3, .items = {i, i + 1, i + 2}};
    return (struct hslab_map_columns){.count = 1, .items = {i}};
}

/* What a name says of a mask. The first two are those of enum hslab_sky_part. */
enum mask_name { MASK_OF_T, MASK_OF_P, MASK_OF_BOTH, NO_MASK, MASK_NAMES };

static enum mask_name mask_named(const char *name)
{
    static const char *const words[HSLAB_PARTS] = {
        [HSLAB_T] = INTENSITY_WORDS "|INT",
        [HSLAB_P] = POLARISATION_WORDS "|Q|QU",
    };
    const bool says_mask = hslab_name_has_word(name, "MASK");
    for (enum mask_name part = MASK_OF_T; part <= MASK_OF_P; part++) {
        if (says_mask && hslab_name_has_word(name, words[part]))
            return part;
        if (hslab_name_spells_with(name, words[part], "MASK") &&
            !hslab_name_spells(name, words[part]))
            return part;
    }
    return says_mask ? MASK_OF_BOTH : NO_MASK;
}

/* The first column that is called just P, or the like, or else the count. */
static size_t find_plain_polarisation(struct hslab_map_candidates candidates)
{
    size_t c = 0;
    while (c < candidates.count &&
           !hslab_name_spells(candidates.items[c].name.text, POLARISATION_WORDS))
        c++;
    return c;
}

struct hslab_map_columns hslab_guess_mask_columns(struct hslab_map_candidates candidates)
{
    /* The first column with each sort of name. */
    const size_t none = candidates.count;
    size_t first[MASK_NAMES] = {none, none, none, none};
    for (size_t c = 0; c < candidates.count; c++) {
        const enum mask_name name = mask_named(candidates.items[c].name.text);
        first[name] = hslab_min(first[name], c);
    }

    size_t fallback = first[MASK_OF_BOTH];
    if (fallback == none)
        fallback = hslab_min(first[MASK_OF_T], first[MASK_OF_P]);
    if (fallback == none) {
        fallback = hslab_guess_map_columns(candidates, false).items[0];
        first[MASK_OF_P] = find_plain_polarisation(candidates);
    }

    struct hslab_map_columns columns = {.count = HSLAB_PARTS};
    for (size_t part = 0; part < HSLAB_PARTS; part++)
        columns.items[part] = first[part] < none ? first[part] : fallback;
    return columns;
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
                                         struct hslab_map_candidates candidates, const char *fields,
                                         struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_names names = {0};
    for (size_t c = 0; c < candidates.count; c++) {
        if (hslab_names_add(&local, &names, candidates.items[c].name.text, err))
            return HSLAB_FAILED;
    }

    /* In a list of maps that is parted by commas, spaces are easier to type between the fields. */
    size_t whole;
    const bool by_spaces = !strchr(fields, ',') && !find_column(names, fields, &whole);
    struct hslab_names wanted = {0};
    if (hslab_names_split(&local, &wanted, fields, by_spaces ? ' ' : ',', err))
        return HSLAB_FAILED;
    if (wanted.count > HSLAB_SKY_COMPONENTS)
        return hslab_misuse(err, "--fields names %zu columns, but a map is I, or Q,U, or I,Q,U",
                            wanted.count);

    *columns = (struct hslab_map_columns){.count = wanted.count};
    for (size_t i = 0; i < wanted.count; i++) {
        const char *name = hslab_trim((char *)wanted.items[i]);
        if (!find_column(names, name, &columns->items[i]))
            return hslab_fail_unknown(err, candidates.items[0].fits->name, "column", name,
                                      names.items, names.count);
    }
    return HSLAB_OK;
}
