#include "events/index/attributes.h"

#include <stdlib.h>

#include "events/naming.h"
#include "io/meaning/attribute_series.h"

/* One source's list, and a cursor in it. */
struct entry {
    size_t place; /* of the source */
    size_t source;
    const char *name; /* of the object, for messages */
    struct hslab_attributes list;
    struct hslab_attribute current;
    bool has_current;
};

struct merger {
    struct hslab_event_index *index;
    const char *column; /* whose attributes are being merged, or NULL */
    struct entry *entries;
    size_t count;

    /* The attributes of one name, and the entries that they come from. */
    struct hslab_attribute *namesakes;
    const struct entry **owners;
    size_t namesake_count;
    const struct entry *overlapping[2]; /* whose totals count some of the same files, or NULL */
};

static bool names_a_unit(const char *name)
{
    return hslab_starts_with(name, "unit") || strstr(name, "_unit") || strstr(name, "Unit") ||
           strstr(name, "UNIT");
}

/* Whether an attribute says how its object is stored, so that its readers need one value. */
static bool describes_storage(const char *name)
{
    static const char *const names[] = {
        "CLASS",
        "VERSION",
        "TITLE",
        "FILTERS",
        "FLAVOR",
        "EXTDIM",
        "NROWS",
        "AUTO_INDEX",
        "NAME",
        "PYTABLES_FORMAT_VERSION",
        "DIMENSION_LIST@paths",
        "REFERENCE_LIST@paths",
        "pandas_version",
        "_NCProperties",
        "process",
    };
    return hslab_starts_with(name, "FIELD_") ||
           HSLAB_INDEX_OF(name, names, HSLAB_LENGTH(names)) < HSLAB_LENGTH(names);
}

/* Whether a relative of an entry's source has already given the same value. */
static bool repeats_relative(struct merger *merger, const struct entry *entry)
{
    struct hslab_kinship *kinship = &merger->index->kinship;
    if (!kinship->sources[entry->source].has_relatives)
        return false;
    const bool is_total =
        hslab_names_a_total(entry->current.name) && !hslab_is_own_attribute(&entry->current);
    for (size_t i = 0; i < merger->namesake_count; i++) {
        const size_t other = merger->owners[i]->source;
        const enum hslab_relation relation = hslab_kinship_relation(kinship, other, entry->source);
        if (relation == HSLAB_SOME_ORIGINS && is_total) {
            merger->overlapping[0] = merger->owners[i];
            merger->overlapping[1] = entry;
        } else if (relation != HSLAB_UNRELATED &&
                   hslab_attribute_equals(&merger->namesakes[i], &entry->current)) {
            return true;
        }
    }
    return false;
}

/* Collect the attributes with the next name, and move past them. Returns false at the end. */
static bool take_namesakes(struct merger *merger)
{
    const char *name = NULL;
    for (size_t e = 0; e < merger->count; e++) {
        const struct entry *entry = &merger->entries[e];
        HSLAB_ASSUME(!entry->has_current || entry->current.name);
        if (entry->has_current && (!name || strcmp(entry->current.name, name) < 0))
            name = entry->current.name;
    }

    merger->namesake_count = 0;
    merger->overlapping[0] = NULL;
    for (size_t e = 0; name && e < merger->count; e++) {
        struct entry *entry = &merger->entries[e];
        if (!entry->has_current || strcmp(entry->current.name, name) != 0)
            continue;
        if (!repeats_relative(merger, entry)) {
            merger->namesakes[merger->namesake_count] = entry->current;
            merger->owners[merger->namesake_count++] = entry;
        }
        entry->has_current = hslab_attributes_next(entry->list, &entry->current);
    }
    return name != NULL;
}

static enum hslab_status refuse_unit(const struct merger *merger, size_t other,
                                     struct hslab_error *err)
{
    const char *name = merger->namesakes[0].name;
    const char *first = merger->owners[0]->name;
    if (merger->column)
        return hslab_fail(err, "%s: '%s' has another %s than in %s", merger->owners[other]->name,
                          merger->column, name, first);
    return hslab_fail(err, "%s: its attribute '%s' is not that of %s", merger->owners[other]->name,
                      name, first);
}

/* Append the first of the namesakes to same, if it stands for all; or else add them to lists. */
static enum hslab_status merge_namesakes(const struct merger *merger, struct hslab_packer *same,
                                         struct hslab_attributes *lists, struct hslab_error *err)
{
    const struct hslab_attribute *first = &merger->namesakes[0];
    const size_t count = merger->namesake_count;
    if (hslab_is_own_attribute(first))
        return HSLAB_OK;
    if (merger->overlapping[0] && merger->index->events->repeats == HSLAB_JUDGE_REPEATS)
        return hslab_fail(err,
                          "%s and %s come from some of the same files, so their attributes '%s' "
                          "may overlap; keep both with --repeated each",
                          merger->overlapping[0]->name, merger->overlapping[1]->name, first->name);
    size_t other = 1;
    while (other < count && hslab_attribute_equals(first, &merger->namesakes[other]))
        other++;
    if (other < count && names_a_unit(first->name))
        return refuse_unit(merger, other, err);

    const bool adds_up = count > 1 && first->count == 1 && hslab_names_a_total(first->name);
    if ((other < count || adds_up) && !describes_storage(first->name))
        return hslab_attributes_put_series(same->pool, lists, merger->namesakes, count, err);
    hslab_pack(same, first->record, first->record_bytes);
    return hslab_pack_status(same, err);
}

static int compare_places(const void *a, const void *b)
{
    const size_t place_a = ((const struct entry *)a)->place;
    const size_t place_b = ((const struct entry *)b)->place;
    if (place_a == place_b)
        return 0;
    return place_a < place_b ? -1 : 1;
}

/* Merge the lists that have been added, and forget them. */
static enum hslab_status merge_entries(struct merger *merger, struct hslab_attributes *merged,
                                       struct hslab_error *err)
{
    *merged = (struct hslab_attributes){0};
    if (merger->count == 0)
        return HSLAB_OK;
    qsort(merger->entries, merger->count, sizeof *merger->entries, compare_places);

    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_packer same = {.pool = &local};
    struct hslab_attributes all = {0};
    while (take_namesakes(merger))
        if (merge_namesakes(merger, &same, &all, err))
            return HSLAB_FAILED;
    merger->count = 0;

    const struct hslab_attributes unchanged = {.data = same.data, .bytes = same.bytes};
    return hslab_attributes_unite(&local, &all, unchanged, err) ||
           hslab_attributes_unite(merger->index->pool, merged, all, err);
}

static void add_entry(struct merger *merger, const struct hslab_event_source *source,
                      const char *name, struct hslab_attributes list)
{
    if (list.bytes == 0)
        return;
    const size_t s = (size_t)(source - merger->index->events->sources);
    struct entry *entry = &merger->entries[merger->count++];
    *entry = (struct entry){
        .place = merger->index->kinship.sources[s].place, .source = s, .name = name, .list = list};
    entry->has_current = hslab_attributes_next(list, &entry->current);
}

/* Parts with no rows count only if all are so, since their columns are often guesses. */
static enum hslab_status merge_column(struct merger *merger, const struct hslab_product *product,
                                      struct hslab_column *column, size_t source_index,
                                      struct hslab_error *err)
{
    for (size_t i = 0; i < product->part_count; i++) {
        const struct hslab_table *part = product->parts[i].table;
        const struct hslab_event_source *source = product->parts[i].source;
        if (part->rows > 0)
            add_entry(merger, source, part->name, part->chosen[source_index].meaning.attributes);
    }
    merger->column = column->name;
    if (product->table.rows == 0)
        return HSLAB_OK;
    return merge_entries(merger, &column->meaning.attributes, err);
}

enum hslab_status hslab_set_row_count_attribute(struct hslab_pool *pool,
                                                struct hslab_attributes *list, size_t rows,
                                                struct hslab_error *err)
{
    if (!hslab_attributes_has(*list, "NROWS"))
        return HSLAB_OK;
    HSLAB_H5 scalar = H5Screate(H5S_SCALAR);
    return hslab_attributes_put(pool, list, "NROWS", H5T_NATIVE_INT64, scalar, &rows, err);
}

static enum hslab_status merge_product(struct merger *merger, struct hslab_indexed_product *indexed,
                                       struct hslab_error *err)
{
    const struct hslab_product *product = indexed->product;
    struct hslab_table *rows = &indexed->rows;
    for (size_t i = 0; i < product->part_count; i++) {
        const struct hslab_table *part = product->parts[i].table;
        add_entry(merger, product->parts[i].source, part->name, part->facts.attributes);
    }
    merger->column = NULL;
    if (merge_entries(merger, &rows->facts.attributes, err) ||
        hslab_set_row_count_attribute(rows->pool, &rows->facts.attributes, rows->rows, err))
        return HSLAB_FAILED;

    for (size_t c = 0; c < rows->column_count; c++) {
        if (merge_column(merger, product, &rows->columns[c], product->table.chosen[c].index, err))
            return HSLAB_FAILED;
        rows->chosen[c] = rows->columns[c];
    }
    return HSLAB_OK;
}

enum hslab_status hslab_merge_event_attributes(struct hslab_event_index *index,
                                               struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_events *events = index->events;
    struct merger merger = {.index = index};
    merger.owners = hslab_alloc(&local, events->source_count, sizeof(void *), err);
    if (!merger.owners || HSLAB_NEW(&local, merger.entries, events->source_count, err) ||
        HSLAB_NEW(&local, merger.namesakes, events->source_count, err))
        return HSLAB_FAILED;

    for (size_t s = 0; s < events->source_count; s++)
        add_entry(&merger, &events->sources[s], events->operands[s].name,
                  events->sources[s].attributes);
    if (merge_entries(&merger, &index->attributes, err))
        return HSLAB_FAILED;
    for (size_t p = 0; p < index->product_count; p++)
        if (merge_product(&merger, &index->products[p], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}
