/*
 * Each gang stores the tables that it makes, and tells the other ranks only their schemas. Those
 * are merged like the schemas of any operands, into a table that is divided as the operands are.
 */
#include "cli/reduce/each_table.h"

#include <math.h>

#include "cli/reduce/each.h"
#include "kernel/move.h"
#include "table/schema/concatenate.h"
#include "table/schema/pack.h"
#include "table/store.h"

#define STORED_SHARE 4 /* the tables in memory may take one part in this many of it */

struct making {
    struct hslab_job *job;
    struct hslab_each *each;
    hslab_table_maker *make;
    void *context;
    struct hslab_table **stored; /* for each operand of this rank's gang */
    size_t stored_count;
    size_t memory_left;
};

/* The reader of one operand's table, with the columns that say which it is. */
struct labelled {
    const struct hslab_operand *operand;
    size_t label_count;
    struct hslab_table *stored; /* NULL on the ranks of other gangs. Its names are gone */
};

static enum hslab_status make_and_store(void *context, struct hslab_job *part,
                                        struct hslab_packer *packer, struct hslab_error *err)
{
    struct making *making = context;
    struct hslab_pool *pool = making->job->pool;
    struct hslab_table *table;
    if (making->make(making->context, part, &table, err))
        return HSLAB_FAILED;
    if (hslab_table_store(pool, &table, part->world, table, making->memory_left, err))
        return HSLAB_FAILED;
    const size_t bytes = table->rows * hslab_row_bytes(table->columns, table->column_count);
    if (bytes <= making->memory_left)
        making->memory_left -= bytes;

    for (size_t c = 0; c < table->column_count; c++)
        table->columns[c].meaning.origin.file = NULL; /* it is about to be closed */
    HSLAB_PACK(packer, table->rows);
    hslab_pack_schema(packer, table, NULL);
    hslab_pack_facts(packer, &table->facts);

    making->stored = hslab_grow(pool, making->stored, making->stored_count, sizeof(void *), err);
    if (making->stored)
        making->stored[making->stored_count++] = table;
    return hslab_agree(part->world, HSLAB_CHECK_POINTER(making->stored), err);
}

static enum hslab_status read_labelled(struct hslab_table *table, size_t index, size_t first,
                                       size_t n, void *buffer, const void **values,
                                       struct hslab_error *err)
{
    const struct labelled *labelled = table->reader;
    struct hslab_table *stored = labelled->stored;
    if (index >= labelled->label_count)
        return stored->read(stored, index - labelled->label_count, first, n, buffer, values, err);

    const struct hslab_operand *operand = labelled->operand;
    const void *value = index == 0 ? (const void *)operand->title : &operand->time;
    const size_t size = table->columns[index].type.size;
    hslab_copy_strided(buffer, size, value, 0, n, size);
    return HSLAB_OK;
}

/* Give a table the columns "file" and perhaps "time". */
static enum hslab_status add_labels(struct hslab_table *table, const struct hslab_each *each,
                                    const struct hslab_operand *operand, const char *prefix,
                                    struct hslab_error *err)
{
    struct hslab_column labels[] = {
        hslab_column("file", HSLAB_TYPE(HSLAB_STRING, strlen(operand->title)), 1),
        hslab_column("time", HSLAB_F64, 1),
    };
    labels[1].meaning.has_missing = isnan(operand->time);
    for (size_t c = 0; c < (each->has_times ? 2 : 1); c++) {
        if (HSLAB_FORMAT(table->pool, labels[c].name, err, "%s%s", prefix, labels[c].name) ||
            hslab_table_add(table, labels[c], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Make the table of operand i from what its gang has packed. NULL on failure. */
static struct hslab_table *unpack_part(const struct making *making, size_t i, const char *prefix,
                                       struct hslab_error *err)
{
    struct hslab_pool *pool = making->job->pool;
    struct hslab_each *each = making->each;
    const struct hslab_operand *operand = &each->operands[i];
    struct hslab_table *table;
    struct labelled *labelled;
    if (HSLAB_NEW(pool, table, 1, err) || HSLAB_NEW(pool, labelled, 1, err))
        return NULL;
    *table = (struct hslab_table){
        .pool = pool, .name = operand->title, .read = read_labelled, .reader = labelled};
    if (add_labels(table, each, operand, prefix, err))
        return NULL;
    *labelled = (struct labelled){.operand = operand, .label_count = table->column_count};
    if (i >= each->mine.begin && i < each->mine.end)
        labelled->stored = making->stored[i - each->mine.begin];

    HSLAB_UNPACK(&each->packed, table->rows);
    if (hslab_unpack_schema(&each->packed, table, NULL, err) ||
        hslab_unpack_facts(pool, &each->packed, &table->facts, err))
        return NULL;

    for (size_t c = labelled->label_count; c < table->column_count; c++) {
        const char *name = table->columns[c].name;
        if (HSLAB_INDEX_OF(name, table->columns, labelled->label_count) < labelled->label_count) {
            hslab_error_set(err, HSLAB_FAULT,
                            "%s: already has a column '%s'; give a --prefix for the new ones",
                            table->name, name);
            return NULL;
        }
    }
    return table;
}

/*
 * A comoving quantity has another factor to cgs at each time. That is no conflict here, since the
 * values of different operands are not mixed. It only leaves the column with no factor.
 */
static void drop_differing_factors(struct hslab_table *const *parts, size_t count)
{
    for (size_t c = 0; c < parts[0]->column_count; c++) {
        const struct hslab_column first = parts[0]->columns[c];
        bool differ = false;
        for (size_t p = 1; p < count; p++) {
            const size_t own = hslab_table_index_of(parts[p], first.name);
            if (own < parts[p]->column_count)
                differ = differ || parts[p]->columns[own].meaning.to_cgs != first.meaning.to_cgs;
        }
        for (size_t p = 0; differ && p < count; p++) {
            const size_t own = hslab_table_index_of(parts[p], first.name);
            if (own < parts[p]->column_count)
                parts[p]->columns[own].meaning.to_cgs = 0;
        }
    }
}

static enum hslab_status merge_parts(const struct making *making, struct hslab_table **result,
                                     const char *prefix, struct hslab_error *err)
{
    struct hslab_pool *pool = making->job->pool;
    const struct hslab_each *each = making->each;
    struct hslab_table **parts = hslab_alloc(pool, each->count, sizeof(void *), err);
    if (!parts || HSLAB_NEW(pool, *result, 1, err))
        return HSLAB_FAILED;

    size_t rows_before = 0;
    size_t gang_rows = 0;
    for (size_t i = 0; i < each->count; i++) {
        parts[i] = unpack_part(making, i, prefix ? prefix : "", err);
        if (!parts[i])
            return HSLAB_FAILED;
        if (i < each->mine.begin)
            rows_before += parts[i]->rows;
        else if (i < each->mine.end)
            gang_rows += parts[i]->rows;
    }
    drop_differing_factors(parts, each->count);

    struct hslab_table *table = *result;
    const struct hslab_range share = hslab_my_share(&each->gang, gang_rows);
    *table = (struct hslab_table){
        .pool = pool,
        .name = parts[0]->name,
        .divided = true,
        .own = {.begin = rows_before + share.begin, .end = rows_before + share.end},
    };
    return hslab_table_concatenate(table, parts, each->count, false, err) ||
           hslab_table_choose(table, NULL, err);
}

enum hslab_status hslab_job_each_table(struct hslab_job *job, struct hslab_table **result,
                                       hslab_table_maker *make, void *context, const char *prefix,
                                       struct hslab_error *err)
{
    struct making making = {
        .job = job,
        .make = make,
        .context = context,
        .memory_left = job->memory / STORED_SHARE,
    };
    job->memory -= making.memory_left;
    if (hslab_job_each(job, &making.each, make_and_store, &making, err))
        return HSLAB_FAILED;
    return hslab_agree(job->world, merge_parts(&making, result, prefix, err), err);
}
