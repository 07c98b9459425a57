#include "format/snapshot/binary.h"

#include <math.h>

#include "format/columns/group.h"
#include "format/snapshot/blocks.h"
#include "format/snapshot/particles.h"

enum hslab_status hslab_gadget_binary_file_count(const struct hslab_file *file, double *count,
                                                 struct hslab_error *err)
{
    struct hslab_gadget_cursor cursor;
    struct hslab_gadget_header header;
    if (hslab_gadget_read_header(&cursor, &header, file, err))
        return HSLAB_FAILED;
    *count = header.file_count;
    return HSLAB_OK;
}

static enum hslab_status add_time(struct hslab_pool *pool, struct hslab_facts *facts,
                                  const struct hslab_gadget_header *header, struct hslab_error *err)
{
    return hslab_add_constants(pool, facts, "time", &header->time, 1, err) ||
           hslab_add_constants(pool, facts, "redshift", &header->redshift, 1, err);
}

enum hslab_status hslab_gadget_binary_constants(struct hslab_pool *pool, struct hslab_facts *facts,
                                                const struct hslab_file *file,
                                                struct hslab_error *err)
{
    struct hslab_gadget_cursor cursor;
    struct hslab_gadget_header header;
    if (hslab_gadget_read_header(&cursor, &header, file, err) ||
        add_time(pool, facts, &header, err))
        return HSLAB_FAILED;

    const struct {
        const char *name;
        double value;
    } scalars[] = {
        {"Time", header.time},
        {"Redshift", header.redshift},
        {"BoxSize", header.box_size},
        {"Omega0", header.omega_matter},
        {"OmegaLambda", header.omega_lambda},
        {"HubbleParam", header.hubble},
        {"NumFilesPerSnapshot", header.file_count},
        {"Flag_Sfr", header.has_star_formation},
        {"Flag_Feedback", header.has_feedback},
        {"Flag_Cooling", header.has_cooling},
    };
    for (size_t i = 0; i < HSLAB_LENGTH(scalars); i++)
        if (hslab_add_constants(pool, facts, scalars[i].name, &scalars[i].value, 1, err))
            return HSLAB_FAILED;

    double totals[HSLAB_GADGET_TYPES];
    for (size_t type = 0; type < HSLAB_GADGET_TYPES; type++)
        totals[type] = header.totals[type];
    return hslab_add_constants(pool, facts, "MassTable", header.masses, HSLAB_GADGET_TYPES, err) ||
           hslab_add_constants(pool, facts, "NumPart_Total", totals, HSLAB_GADGET_TYPES, err);
}

enum hslab_status hslab_gadget_binary_fail_type(const struct hslab_file *file, const char *path,
                                                struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_gadget_cursor cursor;
    struct hslab_gadget_header header;
    if (hslab_gadget_read_header(&cursor, &header, file, err))
        return HSLAB_FAILED;

    const char *list = "";
    size_t example = 0;
    for (size_t type = 0; type < HSLAB_GADGET_TYPES; type++) {
        const bool elsewhere = header.file_count > 1 && header.totals[type] > 0;
        if (header.counts[type] == 0 && !elsewhere)
            continue;
        if (*list == '\0')
            example = type;
        if (HSLAB_FORMAT(&local, list, err, "%s%s/PartType%zu", list, *list ? ", " : "", type))
            return HSLAB_FAILED;
    }

    if (*list == '\0')
        return hslab_fail(err, "%s: has no particles", file->name);
    if (path)
        return hslab_fail(err, "%s: no object '%s'; it has %s", file->name, path, list);
    return hslab_fail(err, "%s: is a Gadget snapshot with %s; name one, as in %s:/PartType%zu",
                      file->name, list, file->name, example);
}

/* The table's read(). Its reader has a dataset for each column. */
static enum hslab_status read_block(struct hslab_table *table, size_t index, size_t first, size_t n,
                                    void *buffer, const void **values, struct hslab_error *err)
{
    struct hslab_dataset *dataset = (struct hslab_dataset *)table->reader + index;
    const char *mapped = hslab_dataset_in_place(dataset);
    if (!mapped)
        return hslab_dataset_rows(dataset, first, n, buffer, err);
    *values = mapped + first * hslab_dataset_row_bytes(dataset);
    return HSLAB_OK;
}

/* Add a column that is not shown, and that says why it cannot be read if it is asked for. */
static enum hslab_status add_unreadable(struct hslab_table *table, const char *name,
                                        const char *reason, struct hslab_error *err)
{
    struct hslab_column column = hslab_column(name, HSLAB_F64, 1);
    column.derived = true;
    column.unreadable = reason;
    return hslab_table_add(table, column, err);
}

/* Add the column for one type's stretch of a block. */
static enum hslab_status add_column(struct hslab_table *table, const char *name,
                                    struct hslab_file *file,
                                    const struct hslab_gadget_blocks *blocks,
                                    const struct hslab_gadget_block *block, size_t type,
                                    struct hslab_error *err)
{
    if (block->components == 0)
        return add_unreadable(table, name, "has a length that fits several types of particle", err);

    const unsigned earlier_types = block->types & ((1U << type) - 1);
    const size_t first_row = hslab_gadget_count(&blocks->header, earlier_types);
    const struct hslab_column column = hslab_column(name, block->type, block->components);
    struct hslab_dataset *datasets = table->reader;
    datasets[table->column_count] = (struct hslab_dataset){
        .file = file,
        .type = block->type,
        .rank = column.rank,
        .shape = {table->rows, block->components},
        .mapped = file->data + block->offset + first_row * hslab_column_bytes(&column),
        .swapped = blocks->cursor.swapped,
    };
    return hslab_table_add(table, column, err);
}

/* Record a block whose length fits no particles, so that info and save can say so. */
static enum hslab_status leave_out(struct hslab_table *table,
                                   const struct hslab_gadget_block *block, struct hslab_error *err)
{
    struct hslab_inference inference = {.name = HSLAB_LEFT_OUT};
    const char *label = block->label[0] ? block->label : "a block";
    return HSLAB_FORMAT(table->pool, inference.value, err,
                        "%s, whose length fits no type of particle", label) ||
           hslab_add_inference(table->pool, &table->facts, inference, err);
}

/*
 * Blocks with no name or label are numbered among those that have this type. A file leaves out the
 * blocks for which it has no particles, so their places in it would differ between a snapshot's
 * files.
 */
static enum hslab_status add_columns(struct hslab_table *table, struct hslab_file *file,
                                     const struct hslab_gadget_blocks *blocks, size_t type,
                                     struct hslab_error *err)
{
    table->read = read_block;
    table->reader = hslab_alloc(table->pool, blocks->count, sizeof(struct hslab_dataset), err);
    if (!table->reader)
        return HSLAB_FAILED;

    size_t unnamed = 0;
    for (size_t b = 0; b < blocks->count; b++) {
        const struct hslab_gadget_block *block = &blocks->items[b];
        if (block->types == 0 && leave_out(table, block, err))
            return HSLAB_FAILED;
        if (!(block->types & (1U << type)))
            continue;

        const char *name = block->name;
        if (block->label[0] && HSLAB_FORMAT(table->pool, name, err, "%s", block->label))
            return HSLAB_FAILED;
        if (!name && HSLAB_FORMAT(table->pool, name, err, "Block%zu", ++unnamed))
            return HSLAB_FAILED;
        if (add_column(table, name, file, blocks, block, type, err))
            return HSLAB_FAILED;
    }
    if (table->column_count == 0)
        return hslab_fail(err, "%s: is cut short: it has no block after its header", file->name);
    if (blocks->cursor.labelled)
        return HSLAB_OK;
    const struct hslab_inference names = {.name = "names",
                                          .value = "by Gadget-2's order of blocks"};
    return hslab_add_inference(table->pool, &table->facts, names, err);
}

enum hslab_status hslab_gadget_binary_open(struct hslab_table *table, struct hslab_file *file,
                                           const char *path, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    size_t type;
    if (!path || !hslab_parse_particle_type(path, &type) || type >= HSLAB_GADGET_TYPES)
        return hslab_gadget_binary_fail_type(file, path, err);
    struct hslab_gadget_blocks blocks;
    if (hslab_gadget_find_blocks(&local, &blocks, file, err) ||
        add_time(table->pool, &table->facts, &blocks.header, err))
        return HSLAB_FAILED;

    const double side = blocks.header.box_size;
    if (!isfinite(side) || side < 0)
        return hslab_fail(err, "%s: its BoxSize is %g, which is no length", file->name, side);
    for (size_t axis = 0; axis < 3; axis++)
        table->period[axis] = side;
    if (hslab_infer_periodic(table, err))
        return HSLAB_FAILED;

    table->rows = blocks.header.counts[type];
    if (table->rows == 0)
        return HSLAB_OK;
    if (add_columns(table, file, &blocks, type, err))
        return HSLAB_FAILED;

    const double mass = blocks.header.masses[type];
    enum hslab_status status = HSLAB_OK;
    if (mass != 0)
        status = hslab_supply_masses(table, "Masses", mass, (struct hslab_meaning){0}, err);
    else if (!hslab_table_has(table, "Masses"))
        status = add_unreadable(table, "Masses",
                                "is neither in the header nor in its usual block, so give "
                                "--define mass=BlockN or --define mass=1",
                                err);
    hslab_assign_snapshot_roles(table);
    return status;
}
