#include "format/healpix/list.h"

#include <strings.h>
#include <unistd.h>

#include "format/text/cells.h"
#include "io/operand.h"
#include "par/pack.h"

enum column { MAP, NAME, GROUP, FIELDS, MASK, MASK_POL, BEAM, COLUMNS };

static const char *const column_names[COLUMNS] = {"map",  "name",     "group", "fields",
                                                  "mask", "mask_pol", "beam"};

#define ABSENT SIZE_MAX

struct map_list {
    const char *name;
    struct hslab_cells cells;
    size_t places[COLUMNS]; /* where the file has each column, or ABSENT */
};

/* The column that a heading names, or COLUMNS if it names none. */
static enum column column_named(const char *heading)
{
    for (enum column column = MAP; column < COLUMNS; column++) {
        if (strcasecmp(heading, column_names[column]) == 0)
            return column;
    }
    return COLUMNS;
}

/* A misspelt mask column would silently unmask every map, so unknown columns are refused. */
static enum hslab_status find_columns(struct map_list *list, struct hslab_error *err)
{
    for (size_t c = 0; c < COLUMNS; c++)
        list->places[c] = ABSENT;

    const struct hslab_names headings = list->cells.names;
    for (size_t place = 0; place < headings.count; place++) {
        const enum column column = column_named(headings.items[place]);
        if (column == COLUMNS)
            return hslab_fail(err,
                              "%s: has a column '%s'; its header needs map and, at most, name, "
                              "group, fields, mask, mask_pol and beam",
                              list->name, headings.items[place]);
        if (list->places[column] != ABSENT)
            return hslab_fail(err, "%s: has two columns '%s'", list->name, column_names[column]);
        list->places[column] = place;
    }

    if (list->places[MAP] == ABSENT || list->cells.rows == 0)
        return hslab_fail(err, "%s: lists no map", list->name);
    return HSLAB_OK;
}

/* The text of a cell, or NULL if it gives no value. */
static const char *value_of(const struct map_list *list, size_t row, enum column column)
{
    if (list->places[column] == ABSENT)
        return NULL;
    const char *text = list->cells.cells[row][list->places[column]];
    if (text[0] == '\0' || strcmp(text, "-") == 0)
        return NULL;
    return text;
}

/* If FILE or FILE:/PATH is relative and exists in the list's directory, change it to be there. */
static enum hslab_status look_beside_list(struct hslab_pool *pool, const char **text,
                                          const struct map_list *list, struct hslab_error *err)
{
    const char *given = *text;
    if (!given || given[0] == '/')
        return HSLAB_OK;
    const char *beside = hslab_sibling_path(pool, list->name, given, err);
    const char *file;
    const char *path;
    if (!beside || hslab_split_operand(pool, beside, &file, &path, err))
        return HSLAB_FAILED;
    if (access(file, F_OK) == 0)
        *text = beside;
    return HSLAB_OK;
}

/* Find the files of one row, and pack its cells and then the path in its map. */
static enum hslab_status pack_row(struct hslab_packer *packer, const struct map_list *list,
                                  size_t row, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *cells[COLUMNS];
    for (enum column column = MAP; column < COLUMNS; column++) {
        cells[column] = value_of(list, row, column);
        const bool names_file = column != NAME && column != GROUP && column != FIELDS;
        if (names_file && look_beside_list(&local, &cells[column], list, err))
            return HSLAB_FAILED;
    }
    if (!cells[MAP])
        return hslab_fail(err, "%s: line %zu: names no map", list->name, list->cells.lines[row]);

    const char *path;
    if (hslab_split_operand(&local, cells[MAP], &cells[MAP], &path, err))
        return HSLAB_FAILED;
    for (enum column column = MAP; column < COLUMNS; column++)
        hslab_pack_text(packer, cells[column]);
    hslab_pack_text(packer, path);
    return HSLAB_OK;
}

static struct hslab_source unpack_row(struct hslab_unpacker *unpacker)
{
    const char *cells[COLUMNS];
    for (enum column column = MAP; column < COLUMNS; column++)
        cells[column] = hslab_unpack_text(unpacker);
    return (struct hslab_source){
        .name = cells[MAP],
        .path = hslab_unpack_text(unpacker),
        .label = cells[NAME],
        .group = cells[GROUP],
        .fields = cells[FIELDS],
        .mask = cells[MASK],
        .mask_pol = cells[MASK_POL],
        .beam = cells[BEAM],
    };
}

/* Read the list, and pack this rank's share of its rows. */
static enum hslab_status pack_share(struct hslab_packer *packer, const struct hslab_world *world,
                                    const char *name, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_file *file;
    struct map_list list = {.name = name};
    if (hslab_file_open(&local, &file, name, err) ||
        hslab_cells_read(&local, &list.cells, file, err) || find_columns(&list, err))
        return HSLAB_FAILED;

    const struct hslab_range mine = hslab_my_share(world, list.cells.rows);
    for (size_t row = mine.begin; row < mine.end; row++) {
        if (pack_row(packer, &list, row, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_add_map_list(struct hslab_pool *pool, const struct hslab_world *world,
                                     struct hslab_manifest *manifest, const char *name,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_packer packer = {.pool = &local};
    enum hslab_status status = pack_share(&packer, world, name, err);
    struct hslab_unpacker rows;
    if (hslab_pack_gather(pool, world, status, &packer, &rows, err))
        return HSLAB_FAILED;

    while (status == HSLAB_OK && rows.next < rows.end)
        status = hslab_manifest_add_source(pool, manifest, unpack_row(&rows), err);
    return hslab_agree(world, status, err);
}

/* Append what a source names, unless the source before it names the same, as most in a list do. */
static enum hslab_status add_extras(struct hslab_pool *pool, struct hslab_names *names,
                                    const struct hslab_source *source,
                                    const struct hslab_source *previous, struct hslab_error *err)
{
    const char *const extras[] = {source->mask, source->mask_pol, source->beam};
    const char *const before[] = {previous->mask, previous->mask_pol, previous->beam};
    for (size_t i = 0; i < HSLAB_LENGTH(extras); i++) {
        if (!extras[i] || (before[i] && strcmp(extras[i], before[i]) == 0))
            continue;
        if (hslab_names_add(pool, names, extras[i], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_list_masks_and_beams(struct hslab_pool *pool, struct hslab_names *names,
                                             const struct hslab_manifest *manifest,
                                             struct hslab_error *err)
{
    const struct hslab_source none = {0};
    for (size_t i = 0; i < manifest->source_count; i++) {
        const struct hslab_source *previous = i > 0 ? &manifest->sources[i - 1] : &none;
        if (add_extras(pool, names, &manifest->sources[i], previous, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
