#include "format/healpix/map.h"

#include <math.h>
#include <strings.h>

#include "base/number.h"
#include "format/columns/group.h"
#include "format/healpix/map_columns.h"
#include "format/healpix/words.h"

/* One table of a map. */
struct map_table {
    const struct hslab_fits_column *pixels; /* or NULL if it is not partial */
    struct hslab_map_candidates candidates;
    bool iau;
    double bad;
};

static bool keyword_is(const struct hslab_fits *fits, const char *key, const char *wanted)
{
    return strcmp(hslab_fits_keyword(fits, key).text, wanted) == 0;
}

/* A catalogue may state an NSIDE too, so this checks it against the first column. */
static bool is_as_long_as_nside(const struct hslab_fits *fits)
{
    size_t nside;
    struct hslab_fits_column *columns;
    struct hslab_error ignored;
    if (!hslab_fits_count_of(&fits->header, "NSIDE", &nside) || nside > HSLAB_MAX_NSIDE)
        return false;
    if (nside == 0 || hslab_fits_columns(fits, &columns, &ignored))
        return false;
    return columns[0].length == hslab_pixel_count(nside);
}

bool hslab_says_it_is_map(const struct hslab_fits *fits)
{
    const struct hslab_keyword ordering = hslab_fits_value(&fits->header, "ORDERING");
    const struct hslab_keyword type = hslab_fits_value(&fits->header, "PIXTYPE");
    if (ordering.text[0] != '\0')
        return hslab_name_spells(ordering.text, "RING|NEST|NESTED");
    if (type.text[0] != '\0')
        return hslab_name_spells(type.text, "HEALPIX");
    return is_as_long_as_nside(fits);
}

char hslab_fits_coordinates(const struct hslab_fits *fits)
{
    const struct hslab_keyword frame = hslab_fits_keyword(fits, "COORDSYS");
    const char initial = frame.text[0];
    if (initial == 'Q' || hslab_starts_with(frame.text, "EQ") || strcmp(frame.text, "ICRS") == 0)
        return 'C'; /* other names for celestial, or equatorial, coordinates */
    if (initial == 'G' || initial == 'C' || initial == 'E')
        return initial;
    return 0;
}

const char *hslab_known_unit(const struct hslab_fits_column *column)
{
    const char *unit = column->unit.text;
    return unit[0] == '\0' || strcasecmp(unit, "unknown") == 0 ? NULL : unit;
}

/* Record something that was inferred. value is NULL if making it has failed. */
static enum hslab_status infer(struct hslab_stored_map *map, const char *name, const char *value,
                               const char *option, struct hslab_error *err)
{
    if (!value)
        return HSLAB_FAILED;
    const struct hslab_inference inference = {.name = name, .value = value, .option = option};
    return hslab_add_inference(map->fits->pool, &map->facts, inference, err);
}

static enum hslab_status fail_multi_order(const struct hslab_fits *fits, struct hslab_error *err)
{
    return hslab_fail(err, "%s: is a multi-order (NUNIQ) map; flatten it to one nside first",
                      fits->name);
}

static enum hslab_status read_ordering(struct hslab_stored_map *map, struct hslab_error *err)
{
    const struct hslab_fits *fits = map->fits;
    const struct hslab_keyword type = hslab_fits_keyword(fits, "PIXTYPE");
    if (type.text[0] != '\0' && strcmp(type.text, "HEALPIX") != 0)
        return hslab_fail(err, "%s: not a HEALPix map: its PIXTYPE is '%s'", fits->name, type.text);

    const struct hslab_keyword ordering = hslab_fits_keyword(fits, "ORDERING");
    if (ordering.text[0] == '\0')
        return infer(map, "ordering", "RING", NULL, err); /* as healpy does */
    if (strcmp(ordering.text, "NUNIQ") == 0)
        return fail_multi_order(fits, err);
    map->nested = hslab_starts_with(ordering.text, "NEST");
    if (!map->nested && strcmp(ordering.text, "RING") != 0)
        return hslab_fail(err, "%s: not a HEALPix map: its ORDERING is '%s', not RING or NESTED",
                          fits->name, ordering.text);
    return HSLAB_OK;
}

/* The first column that is named for pixel numbers, or fits->columns. */
static size_t find_pixel_column(const struct hslab_fits *fits,
                                const struct hslab_fits_column *columns)
{
    for (size_t c = 0; c < fits->columns; c++)
        if (hslab_name_spells(columns[c].name.text, "PIXEL|PIX|IPIX"))
            return c;
    if (fits->columns == 1 || !hslab_is_integer(columns[0].type))
        return fits->columns;

    /* These names count only for integers that come before the values. */
    static const char *const vaguer_names =
        "HPX|HPIX|HEALPIX|INDEX|ID|PIXELS|PIXNUM|PIXNO|PIXELID|PIXID|PIXELINDEX|HPINDEX|HPXINDEX";
    return hslab_name_spells(columns[0].name.text, vaguer_names) ? 0 : fits->columns;
}

/* Find the current table's pixel numbers, if it is partial, and its other columns. */
static enum hslab_status read_table(struct map_table *table, const struct hslab_fits *fits,
                                    struct hslab_error *err)
{
    struct hslab_fits_column *columns;
    if (hslab_fits_columns(fits, &columns, err))
        return HSLAB_FAILED;
    *table = (struct map_table){
        .candidates = {.items = columns, .count = fits->columns},
        .iau = keyword_is(fits, "POLCCONV", "IAU"),
    };
    if (!hslab_parse_real(hslab_fits_keyword(fits, "BAD_DATA").text, &table->bad))
        table->bad = HSLAB_UNSEEN;

    if (fits->columns > 1 && hslab_name_spells(columns[0].name.text, "UNIQ|NUNIQ"))
        return fail_multi_order(fits, err);

    const struct hslab_keyword scheme = hslab_fits_keyword(fits, "INDXSCHM");
    const size_t named = find_pixel_column(fits, columns);
    bool partial = strcmp(scheme.text, "EXPLICIT") == 0;
    if (scheme.text[0] == '\0')
        partial = keyword_is(fits, "OBJECT", "PARTIAL") || named < fits->columns;
    else if (!partial && strcmp(scheme.text, "IMPLICIT") != 0)
        return hslab_fail(err, "%s: its INDXSCHM is '%s', not IMPLICIT or EXPLICIT", fits->name,
                          scheme.text);
    if (!partial)
        return HSLAB_OK;
    if (fits->columns == 1)
        return hslab_fail(err, "%s: is a partial map with no column beside its pixels", fits->name);

    /* Move the pixel numbers to the front, out of the way. */
    const size_t place = named < fits->columns ? named : 0;
    const struct hslab_fits_column pixels = columns[place];
    memmove(columns + 1, columns, place * sizeof *columns);
    columns[0] = pixels;
    table->pixels = &columns[0];
    table->candidates = (struct hslab_map_candidates){columns + 1, fits->columns - 1};
    return hslab_fits_need_numbers(table->pixels, err);
}

static struct hslab_stored_component component_of(const struct map_table *table, size_t column,
                                                  bool is_u)
{
    return (struct hslab_stored_component){
        .name = table->candidates.items[column].name.text,
        .values = &table->candidates.items[column],
        .pixels = table->pixels,
        .negated = is_u && table->iau,
        .bad = table->bad,
    };
}

static bool is_valid_nside(size_t nside, bool nested)
{
    if (nside < 1 || nside > HSLAB_MAX_NSIDE)
        return false;
    return !nested || hslab_can_be_nested(nside);
}

/* Set nside from the header or, failing that, from the length of the first component. */
static enum hslab_status find_nside(struct hslab_stored_map *map, struct hslab_error *err)
{
    const struct hslab_fits *fits = map->fits;
    const struct hslab_keyword stated = hslab_fits_keyword(fits, "NSIDE");
    if (stated.text[0] != '\0' || map->components[0].pixels) {
        if (!hslab_parse_count(stated.text, &map->nside) ||
            !is_valid_nside(map->nside, map->nested))
            return hslab_fail(
                err, "%s: NSIDE is '%s', but must be from 1 to %zu, and a power of 2 if NESTED",
                fits->name, stated.text, HSLAB_MAX_NSIDE);
        return HSLAB_OK;
    }

    const size_t length = map->components[0].values->length;
    map->nside = (size_t)sqrt((double)length / 12);
    if (!is_valid_nside(map->nside, map->nested) || hslab_pixel_count(map->nside) != length)
        return hslab_fail(err,
                          "%s: not a HEALPix map: it has no NSIDE, and no nside has %zu pixels",
                          fits->name, length);
    return infer(map, "nside", hslab_format(fits->pool, err, "%zu", map->nside), NULL, err);
}

/* Fail unless every component has a number for each of its pixels. */
static enum hslab_status check_lengths(const struct hslab_stored_map *map, struct hslab_error *err)
{
    for (size_t c = 0; c < map->component_count; c++) {
        const struct hslab_fits_column *values = map->components[c].values;
        const struct hslab_fits_column *pixels = map->components[c].pixels;
        const size_t length = pixels ? pixels->length : hslab_pixel_count(map->nside);
        if (hslab_fits_need_numbers(values, err))
            return HSLAB_FAILED;
        if (values->length != length)
            return hslab_fail(
                err, "%s: column %zu has %zu values, but its nside %zu map has %zu pixels",
                map->fits->name, values->index + 1, values->length, map->nside, length);
    }
    return HSLAB_OK;
}

/* Fill in all that the current table gives, but for the components and nside. */
static enum hslab_status start_map(struct hslab_stored_map *map, struct map_table *table,
                                   struct hslab_fits *fits, struct hslab_error *err)
{
    *map = (struct hslab_stored_map){.fits = fits, .coordinates = hslab_fits_coordinates(fits)};
    map->extensions = 1;
    if (read_ordering(map, err) || read_table(table, fits, err))
        return HSLAB_FAILED;
    const size_t most = hslab_max(table->candidates.count, HSLAB_SKY_COMPONENTS);
    return HSLAB_NEW(fits->pool, map->components, most, err);
}

/* The parameter that the current table holds, by its own name or that of its one component. */
static enum hslab_stokes stokes_of_table(const struct hslab_fits *fits,
                                         const struct hslab_fits_column *values)
{
    const enum hslab_stokes named =
        hslab_stokes_named(hslab_fits_value(&fits->header, "EXTNAME").text);
    if (named != HSLAB_NOT_STOKES)
        return named;
    const enum hslab_stokes column = hslab_stokes_named(values->name.text);
    return column == HSLAB_STOKES_I ? HSLAB_NOT_STOKES : column; /* healpy calls any column T */
}

/* Move on to the next table. *found is false unless it is a map like this one. */
static enum hslab_status next_like_table(const struct hslab_stored_map *map,
                                         struct map_table *table, bool *found,
                                         struct hslab_error *err)
{
    struct hslab_fits *fits = map->fits;
    const struct hslab_keyword nside = hslab_fits_keyword(fits, "NSIDE");
    const struct hslab_keyword ordering = hslab_fits_keyword(fits, "ORDERING");
    if (hslab_fits_next(fits, found, err))
        return HSLAB_FAILED;
    *found = *found && hslab_says_it_is_map(fits) && keyword_is(fits, "NSIDE", nside.text) &&
             keyword_is(fits, "ORDERING", ordering.text);
    return *found ? read_table(table, fits, err) : HSLAB_OK;
}

/*
 * HEALPix keeps the I, Q and U of a partial map in three tables. If the first table is one of
 * those, give the map the components of all. Tables that no name explains go by their order.
 */
static enum hslab_status join_tables(struct hslab_stored_map *map, struct map_table table,
                                     struct hslab_error *err)
{
    const struct hslab_fits *fits = map->fits;
    const bool by_order = keyword_is(fits, "POLAR", "T") && table.pixels;
    const bool is_named = stokes_of_table(fits, map->components[0].values) != HSLAB_NOT_STOKES;
    if (!is_named && !keyword_is(fits, "POLAR", "T"))
        return HSLAB_OK;

    struct hslab_stored_component by_stokes[HSLAB_SKY_COMPONENTS] = {0};
    bool found = true;
    for (size_t place = 0; place < HSLAB_SKY_COMPONENTS; place++) {
        if (place > 0 && next_like_table(map, &table, &found, err))
            return HSLAB_FAILED;
        if (!found)
            break;
        const size_t column = hslab_guess_map_columns(table.candidates, false).items[0];
        size_t stokes = stokes_of_table(fits, &table.candidates.items[column]);
        if (stokes == HSLAB_NOT_STOKES && (by_order || place == 0))
            stokes = place;
        if (stokes != HSLAB_NOT_STOKES && !by_stokes[stokes].values)
            by_stokes[stokes] = component_of(&table, column, stokes == HSLAB_STOKES_U);
    }
    if (!by_stokes[HSLAB_STOKES_Q].values || !by_stokes[HSLAB_STOKES_U].values)
        return HSLAB_OK;

    map->component_count = 0;
    for (size_t stokes = 0; stokes < HSLAB_SKY_COMPONENTS; stokes++) {
        by_stokes[stokes].name = hslab_stokes_names[stokes]; /* their own are often all the same */
        if (by_stokes[stokes].values)
            map->components[map->component_count++] = by_stokes[stokes];
    }
    map->extensions = map->component_count;
    return infer(map, "components", "an extension each", "path", err);
}

static enum hslab_status record_fields(struct hslab_stored_map *map, struct hslab_error *err)
{
    const char *list = "";
    for (size_t c = 0; c < map->component_count; c++) {
        if (HSLAB_FORMAT(map->fits->pool, list, err, "%s%s%s", list, c > 0 ? "," : "",
                         map->components[c].values->name.text))
            return HSLAB_FAILED;
    }
    return infer(map, "fields", list, "fields", err);
}

/* A map has the unit that all its components state. Q and U are mixed, so theirs must not differ.
 */
static enum hslab_status find_unit(struct hslab_stored_map *map, struct hslab_error *err)
{
    const char *previous = NULL;
    for (size_t c = 0; c < map->component_count; c++) {
        const char *unit = hslab_known_unit(map->components[c].values);
        const bool differs = unit && previous && strcasecmp(unit, previous) != 0;
        if (differs && c + 1 == map->component_count)
            return hslab_fail(err, "%s: its Q is in %s, but its U is in %s", map->fits->name,
                              previous, unit);
        if (c == 0)
            map->unit = unit;
        else if (differs || !unit)
            map->unit = NULL;
        previous = unit;
    }
    return HSLAB_OK;
}

/* Give a started map its I, Q and U. */
static enum hslab_status choose_components(struct hslab_stored_map *map, struct map_table table,
                                           const char *fields, struct hslab_error *err)
{
    struct hslab_fits *fits = map->fits;
    const bool says_polarised = keyword_is(fits, "POLAR", "T");
    if (!fits->chosen &&
        infer(map, "extension", hslab_fits_extension_name(fits->pool, fits, err), "path", err))
        return HSLAB_FAILED;

    struct hslab_map_columns chosen;
    if (!fields)
        chosen = hslab_guess_map_columns(table.candidates, says_polarised);
    else if (hslab_find_map_columns(&chosen, table.candidates, fields, err))
        return HSLAB_FAILED;
    HSLAB_ASSUME(chosen.count >= 1 && chosen.count <= HSLAB_SKY_COMPONENTS);
    map->component_count = chosen.count;
    map->says_polarised = says_polarised && chosen.count == HSLAB_SKY_COMPONENTS;
    for (size_t c = 0; c < chosen.count; c++)
        map->components[c] = component_of(&table, chosen.items[c], c > 0 && c + 1 == chosen.count);
    if (find_nside(map, err))
        return HSLAB_FAILED;

    if (!fields && chosen.count == 1 && !fits->chosen)
        return join_tables(map, table, err);
    return HSLAB_OK;
}

enum hslab_status hslab_describe_map(struct hslab_stored_map *map, struct hslab_fits *fits,
                                     const char *fields, struct hslab_error *err)
{
    struct map_table table;
    if (start_map(map, &table, fits, err) || choose_components(map, table, fields, err))
        return HSLAB_FAILED;
    if (!fields && record_fields(map, err))
        return HSLAB_FAILED;
    return check_lengths(map, err) || find_unit(map, err);
}

/* Whether a column changes sign with the convention for U, as its covariances with I and Q do. */
static bool changes_sign_with_u(const char *name)
{
    if (hslab_name_has_word(name, "IU|TU|QU|UI|UT|UQ") &&
        hslab_name_has_word(name, "COV|COVARIANCE"))
        return true;
    return hslab_stokes_named(name) == HSLAB_STOKES_U && !hslab_name_is_auxiliary(name);
}

/* Append a column as a component, or else record that it is left out. u is the map's U, or NULL. */
static enum hslab_status add_column(struct hslab_stored_map *map, const struct map_table *table,
                                    size_t column, const struct hslab_fits_column *u,
                                    struct hslab_error *err)
{
    const struct hslab_fits_column *values = &table->candidates.items[column];
    const char *name = values->name.text;
    const size_t length = table->pixels ? table->pixels->length : hslab_pixel_count(map->nside);
    struct hslab_error ignored;
    if (values->length != length || hslab_fits_need_numbers(values, &ignored)) {
        const char *reason =
            hslab_format(map->fits->pool, err, "%s, which is not one number for each pixel", name);
        return infer(map, HSLAB_LEFT_OUT, reason, NULL, err);
    }
    const bool is_u = values == u || changes_sign_with_u(name);
    map->components[map->component_count++] = component_of(table, column, is_u);
    return HSLAB_OK;
}

enum hslab_status hslab_describe_map_columns(struct hslab_stored_map *map, struct hslab_fits *fits,
                                             const char *fields, struct hslab_error *err)
{
    struct map_table table;
    if (start_map(map, &table, fits, err) || choose_components(map, table, NULL, err))
        return HSLAB_FAILED;
    if (map->extensions > 1 && !fields)
        return check_lengths(map, err);

    const size_t guessed = map->component_count;
    const struct hslab_fits_column *u = guessed > 1 ? map->components[guessed - 1].values : NULL;
    struct hslab_map_columns named = {0};
    if (fields && hslab_find_map_columns(&named, table.candidates, fields, err))
        return HSLAB_FAILED;
    const size_t count = fields ? named.count : table.candidates.count;
    map->component_count = 0;
    for (size_t c = 0; c < count; c++) {
        if (add_column(map, &table, fields ? named.items[c] : c, u, err))
            return HSLAB_FAILED;
    }
    if (map->component_count == 0)
        return hslab_fail(err, "%s: has no column with a number for each pixel of nside %zu",
                          fits->name, map->nside);
    if (fields && map->component_count < count)
        return hslab_fail(err, "%s: not every column of %s has one number for each pixel",
                          fits->name, fields);
    if (fields && (count < HSLAB_SKY_COMPONENTS || map->components[count - 1].values != u))
        map->says_polarised = false;
    return HSLAB_OK;
}

enum hslab_status hslab_describe_mask(struct hslab_stored_map *mask, struct hslab_fits *fits,
                                      struct hslab_error *err)
{
    struct map_table table;
    if (start_map(mask, &table, fits, err))
        return HSLAB_FAILED;
    const struct hslab_map_columns chosen = hslab_guess_mask_columns(table.candidates);
    mask->component_count = HSLAB_PARTS;
    for (size_t part = 0; part < HSLAB_PARTS; part++)
        mask->components[part] = component_of(&table, chosen.items[part], false);
    return find_nside(mask, err) || check_lengths(mask, err);
}
