/*
 * Both layouts are written in two steps. First the datasets are declared, which fixes where each
 * lies in the file. Then each rank computes its share of the blocks and writes them in place.
 * If the mesh has twins, threads compute blocks side by side, and take turns to write them.
 */
#include "format/native/mesh_write.h"

#include <pthread.h>

#include "format/native/array_write.h"
#include "format/native/deposit_note.h"
#include "format/native/facts_io.h"
#include "format/native/geometry_write.h"
#include "format/native/scales.h"
#include "mesh/result.h"
#include "par/blocks.h"
#include "par/threads.h"
#include "pipe/output.h"

#define BATCH_BYTES HSLAB_MIB /* small blocks are gathered into writes of about this size */
#define ROUND_BATCHES 32      /* for each of several threads, between two reports of progress */

/* The datasets of the layout "blocks", in the order in which they are declared. */
enum { LEVEL_CELLS, BLOCK_LEVEL, BLOCK_LOW, BLOCK_HIGH, BLOCK_OFFSET, FIRST_FIELD };

/* What belongs to one thread. */
struct worker {
    struct hslab_pool *pool;
    struct hslab_mesh *mesh; /* through which it computes blocks */
    struct hslab_buffer values;
    struct hslab_region_writer regions; /* for an array */
};

struct writer {
    struct hslab_pool *pool;
    const struct hslab_world *world;
    struct hslab_skeleton *skeleton;
    struct hslab_mesh *mesh;
    struct hslab_range mine; /* the blocks that this rank writes */

    /* The numbers of the fields to write: the chosen ones, and then a partial mesh's masks. */
    size_t *fields;
    size_t field_count;

    size_t *offsets; /* for blocks: the value at which each block starts, and then the total */

    struct worker *workers;
    size_t worker_count;
    pthread_mutex_t writing;

    /* What the threads are working on. */
    struct hslab_range pass; /* of fields */
    size_t *round;           /* the first block of each batch, and then the end of the last */
};

/* Declare a dataset in a group for each chosen field. */
static enum hslab_status declare_fields(const struct writer *writer, const char *group, size_t rank,
                                        const size_t *shape, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = writer->mesh;
    struct hslab_skeleton *skeleton = writer->skeleton;
    if (hslab_skeleton_group(skeleton, group, err))
        return HSLAB_FAILED;

    for (size_t c = 0; c < mesh->chosen_count; c++) {
        const struct hslab_field *field = &mesh->fields[mesh->chosen[c]];
        const char *path = hslab_h5_member_path(writer->pool, group, field->name, err);
        if (!path)
            return HSLAB_FAILED;
        if (hslab_skeleton_meaningful(skeleton, path, field->type, &field->meaning, rank, shape,
                                      err) ||
            hslab_write_deposit_note(skeleton, path, field, err) ||
            hslab_declare_placement(skeleton, path, field, mesh->dimensions, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status declare_array(struct writer *writer, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = writer->mesh;
    const int64_t *cells = mesh->levels[0].cells;
    const size_t shape[] = {(size_t)cells[0], (size_t)cells[1], (size_t)cells[2]};
    return declare_fields(writer, "/", mesh->dimensions, shape, err);
}

static enum hslab_status find_offsets(struct writer *writer, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = writer->mesh;
    if (HSLAB_NEW(writer->pool, writer->offsets, mesh->block_count + 1, err))
        return HSLAB_FAILED;
    for (size_t b = 0; b < mesh->block_count; b++) {
        const struct hslab_box box = hslab_mesh_ghosted_box(mesh, b);
        writer->offsets[b + 1] = hslab_saturating_sum(writer->offsets[b], hslab_box_volume(&box));
    }
    return HSLAB_OK;
}

/* Declare the datasets that say where the levels and the blocks are. */
static enum hslab_status declare_index(struct hslab_skeleton *skeleton,
                                       const struct hslab_mesh *mesh, struct hslab_error *err)
{
    const size_t levels[] = {mesh->level_count, mesh->dimensions};
    const size_t blocks[] = {mesh->block_count, mesh->dimensions};
    if (hslab_skeleton_dataset(skeleton, "/levels/cells", HSLAB_I64, 2, levels, err) ||
        hslab_skeleton_dataset(skeleton, "/blocks/level", HSLAB_I64, 1, blocks, err))
        return HSLAB_FAILED;
    return hslab_skeleton_dataset(skeleton, "/blocks/low", HSLAB_I64, 2, blocks, err) ||
           hslab_skeleton_dataset(skeleton, "/blocks/high", HSLAB_I64, 2, blocks, err) ||
           hslab_skeleton_dataset(skeleton, "/blocks/offset", HSLAB_I64, 1, blocks, err);
}

/* Declare the dataset of one of a partial mesh's masks, if it has that mask. */
static enum hslab_status declare_mask(struct writer *writer, const char *name, const char *path,
                                      struct hslab_error *err)
{
    const struct hslab_mesh *mesh = writer->mesh;
    const size_t mask = HSLAB_INDEX_OF(name, mesh->fields, mesh->field_count);
    if (mask == mesh->field_count)
        return HSLAB_OK;
    writer->fields[writer->field_count++] = mask;
    const size_t cells = writer->offsets[mesh->block_count];
    return hslab_skeleton_dataset(writer->skeleton, path, mesh->fields[mask].type, 1, &cells, err);
}

static enum hslab_status declare_blocks(struct writer *writer, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = writer->mesh;
    struct hslab_skeleton *skeleton = writer->skeleton;
    const char *order = mesh->axes[2] == mesh->dimensions - 1 ? "C" : "F";
    if (hslab_skeleton_attribute(skeleton, "/", "halo", HSLAB_I64, 0, &mesh->ghost_width, err) ||
        hslab_skeleton_text(skeleton, "/", "order", order, err))
        return HSLAB_FAILED;
    if (mesh->default_walls && hslab_skeleton_text(skeleton, "/", "hslab_walls", "default", err))
        return HSLAB_FAILED;
    if (find_offsets(writer, err) || declare_index(skeleton, mesh, err))
        return HSLAB_FAILED;

    const size_t cells = writer->offsets[mesh->block_count];
    if (declare_fields(writer, "/fields", 1, &cells, err))
        return HSLAB_FAILED;
    if (!mesh->partial)
        return HSLAB_OK;
    return declare_mask(writer, HSLAB_STORED_MASK, "/selected", err) ||
           declare_mask(writer, HSLAB_INTERPOLATED_MASK, "/interpolated", err);
}

/* Begin the output, declare all its datasets, and list the fields that go in them. */
static enum hslab_status declare(struct writer *writer, struct hslab_output *out,
                                 struct hslab_error *err)
{
    const struct hslab_mesh *mesh = writer->mesh;
    if (HSLAB_NEW(writer->pool, writer->fields, mesh->chosen_count + 2, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < mesh->chosen_count; c++)
        writer->fields[writer->field_count++] = mesh->chosen[c];

    if (hslab_output_begin(out, HSLAB_MESH, mesh->saves_as_array ? "array" : "blocks", err))
        return HSLAB_FAILED;
    writer->skeleton = out->skeleton;
    if (hslab_declare_geometry(writer->skeleton, mesh, err) ||
        hslab_declare_facts(writer->skeleton, &mesh->facts, err))
        return HSLAB_FAILED;
    const enum hslab_status status =
        mesh->saves_as_array ? declare_array(writer, err) : declare_blocks(writer, err);
    if (status || hslab_declare_faces(writer->skeleton, mesh, err))
        return HSLAB_FAILED;
    return mesh->saves_as_array ? hslab_declare_mesh_scales(out, mesh, err) : HSLAB_OK;
}

/* Rank 0 writes the faces of uneven axes, whose datasets follow those of the fields. */
static enum hslab_status write_faces(const struct writer *writer, struct hslab_error *err)
{
    if (writer->world->rank != 0)
        return HSLAB_OK;
    const size_t first_field = writer->mesh->saves_as_array ? 0 : FIRST_FIELD;
    return hslab_write_faces(writer->skeleton, writer->mesh, first_field + writer->field_count,
                             err);
}

/* Write where this rank's blocks are. Rank 0 also writes the levels. */
static enum hslab_status write_index(const struct writer *writer, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = writer->mesh;
    struct hslab_skeleton *skeleton = writer->skeleton;
    const size_t first = writer->mine.begin;
    const size_t count = writer->mine.end - first;
    const size_t dimensions = mesh->dimensions;
    int64_t *levels, *lows, *highs;
    if (HSLAB_BULK(writer->pool, levels, count, err) ||
        HSLAB_BULK(writer->pool, lows, count * dimensions, err) ||
        HSLAB_BULK(writer->pool, highs, count * dimensions, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < count; i++) {
        const struct hslab_block *block = &mesh->blocks[first + i];
        levels[i] = (int64_t)block->level;
        memcpy(lows + i * dimensions, block->box.low, dimensions * sizeof *lows);
        memcpy(highs + i * dimensions, block->box.high, dimensions * sizeof *highs);
    }

    if (writer->world->rank == 0) {
        for (size_t level = 0; level < mesh->level_count; level++) {
            const int64_t *cells = mesh->levels[level].cells;
            if (hslab_skeleton_write(skeleton, LEVEL_CELLS, level, 1, cells, err))
                return HSLAB_FAILED;
        }
    }
    if (hslab_skeleton_write(skeleton, BLOCK_LEVEL, first, count, levels, err) ||
        hslab_skeleton_write(skeleton, BLOCK_LOW, first, count, lows, err) ||
        hslab_skeleton_write(skeleton, BLOCK_HIGH, first, count, highs, err))
        return HSLAB_FAILED;
    return hslab_skeleton_write(skeleton, BLOCK_OFFSET, first, count, writer->offsets + first, err);
}

/* Write part of a dataset. The context is the writer. Any thread may call. */
static enum hslab_status write_values(void *context, size_t dataset, size_t first, size_t count,
                                      const void *values, struct hslab_error *err)
{
    struct writer *writer = context;
    pthread_mutex_lock(&writer->writing);
    const enum hslab_status status =
        hslab_skeleton_write_flat(writer->skeleton, dataset, first, count, values, err);
    pthread_mutex_unlock(&writer->writing);
    return status;
}

/* Write one block of writer->fields[i] in the layout "array". */
static enum hslab_status write_array_block(const struct writer *writer, struct worker *worker,
                                           size_t i, size_t block, struct hslab_error *err)
{
    struct hslab_mesh *mesh = worker->mesh;
    const size_t field = writer->fields[i];
    const struct hslab_box box = hslab_mesh_block_box(writer->mesh, block);
    struct hslab_patch patch;
    enum hslab_status status;
    if (mesh->fields[field].producer.fill) {
        /* All the fields share one buffer, where hslab_mesh_read() would cache a block of each. */
        status = hslab_patch_reserve(worker->pool, &patch, &worker->values, &box, mesh->axes,
                                     mesh->fields[field].type.size, err) ||
                 hslab_mesh_read_into(mesh, field, block, &patch, err);
    } else {
        status = hslab_mesh_read(mesh, field, block, &patch, err);
    }
    if (status)
        return HSLAB_FAILED;
    return hslab_write_region(&worker->regions, i, &patch, &box, err);
}

/* Write some consecutive blocks of writer->fields[i] in the layout "blocks", with one write. */
static enum hslab_status write_batch(struct writer *writer, struct worker *worker, size_t i,
                                     struct hslab_range blocks, struct hslab_error *err)
{
    struct hslab_mesh *mesh = worker->mesh;
    const size_t field = writer->fields[i];
    const size_t size = mesh->fields[field].type.size;
    const size_t first = writer->offsets[blocks.begin];
    const size_t count = writer->offsets[blocks.end] - first;
    const size_t most_bytes = hslab_saturating_product(count, sizeof(double)); /* of any field */
    if (hslab_reserve(worker->pool, &worker->values, most_bytes, err))
        return HSLAB_FAILED;

    char *values = worker->values.data;
    for (size_t b = blocks.begin; b < blocks.end; b++) {
        const struct hslab_box box = hslab_mesh_ghosted_box(mesh, b);
        char *start = values + (writer->offsets[b] - first) * size;
        const struct hslab_patch patch = hslab_patch_over(start, &box, mesh->axes, size);
        if (hslab_mesh_read_into(mesh, field, b, &patch, err))
            return HSLAB_FAILED;
    }
    return write_values(writer, FIRST_FIELD + i, first, count, values, err);
}

/* The blocks that are written together, from the block first on. */
static struct hslab_range batch_from(const struct writer *writer, size_t first)
{
    struct hslab_range batch = {.begin = first, .end = first + 1};
    if (writer->mesh->saves_as_array)
        return batch;
    const size_t *offsets = writer->offsets;
    while (batch.end < writer->mine.end &&
           offsets[batch.end] - offsets[first] < BATCH_BYTES / sizeof(double))
        batch.end++;
    return batch;
}

/*
 * A task: write the pass's fields for one batch. All the fields of a block come before the next
 * block, so that fields with the same inputs find them in the cache.
 */
static enum hslab_status write_pass_of_batch(void *context, size_t item, size_t thread,
                                             struct hslab_error *err)
{
    struct writer *writer = context;
    struct worker *worker = &writer->workers[thread];
    const struct hslab_range batch = {.begin = writer->round[item], .end = writer->round[item + 1]};
    for (size_t i = writer->pass.begin; i < writer->pass.end; i++) {
        const enum hslab_status status =
            writer->mesh->saves_as_array ? write_array_block(writer, worker, i, batch.begin, err)
                                         : write_batch(writer, worker, i, batch, err);
        if (status)
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Give a worker to each twin of the mesh, or else one to the mesh itself. */
static enum hslab_status start_workers(struct hslab_pool *pool, struct writer *writer,
                                       struct hslab_error *err)
{
    struct hslab_mesh *mesh = writer->mesh;
    writer->worker_count = hslab_max(mesh->twin_count, 1);
    if (HSLAB_NEW(pool, writer->workers, writer->worker_count, err) ||
        HSLAB_NEW(pool, writer->round, writer->worker_count * ROUND_BATCHES + 1, err))
        return HSLAB_FAILED;

    for (size_t t = 0; t < writer->worker_count; t++) {
        struct hslab_pool *own = hslab_subpool(pool, err);
        if (!own)
            return HSLAB_FAILED;
        writer->workers[t] = (struct worker){
            .pool = own,
            .mesh = mesh->twin_count > 0 ? mesh->twins[t] : mesh,
            .regions = {.pool = own, .array = mesh, .write = write_values, .context = writer},
        };
    }
    return HSLAB_OK;
}

/* Write the pass's fields for all this rank's blocks. */
static enum hslab_status write_own_blocks(struct writer *writer, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0}; /* preparing the next pass may need the memory */
    const struct hslab_mesh *mesh = writer->mesh;
    const struct hslab_range mine = writer->mine;
    const char *activity = mesh->saves_as_array ? "writing" : "writing blocks";
    if (mesh->activity)
        activity = mesh->activity;
    if (start_workers(&local, writer, err))
        return HSLAB_FAILED;

    const size_t most_batches = writer->worker_count > 1 ? writer->worker_count * ROUND_BATCHES : 1;
    size_t next = mine.begin;
    while (next < mine.end) {
        size_t batches = 0;
        writer->round[0] = next;
        while (batches < most_batches && next < mine.end) {
            next = batch_from(writer, next).end;
            writer->round[++batches] = next;
        }
        if (hslab_parallel_for(writer->worker_count, batches, write_pass_of_batch, writer, err))
            return HSLAB_FAILED;
        hslab_report_progress(writer->world, activity, next - mine.begin, mine.end - mine.begin);
    }

    for (size_t t = 0; t < writer->worker_count; t++) {
        if (hslab_finish_regions(&writer->workers[t].regions, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static bool needs_preparing(const struct writer *writer, size_t i)
{
    return writer->mesh->fields[writer->fields[i]].producer.prepare != NULL;
}

/* Only one field can be prepared at a time, so each such field starts a new pass. Collective. */
static enum hslab_status write_fields(struct writer *writer, struct hslab_error *err)
{
    struct hslab_range pass = {0};
    while (pass.end < writer->field_count) {
        pass.begin = pass.end;
        pass.end++;
        while (pass.end < writer->field_count && !needs_preparing(writer, pass.end))
            pass.end++;

        if (hslab_mesh_prepare_field(writer->mesh, writer->fields[pass.begin], err))
            return HSLAB_FAILED;
        writer->pass = pass;
        if (hslab_agree(writer->world, write_own_blocks(writer, err), err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status write_mesh(struct hslab_output *out, void *data, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_mesh *mesh = data;
    struct writer writer = {
        .pool = &local,
        .world = out->world,
        .mesh = mesh,
        .writing = PTHREAD_MUTEX_INITIALIZER,
    };
    struct hslab_blocks shares;
    if (hslab_mesh_share_blocks(&local, &shares, out->world, mesh, err))
        return HSLAB_FAILED;
    writer.mine = shares.local;

    enum hslab_status status = declare(&writer, out, err);
    if (hslab_agree(out->world, status, err))
        return HSLAB_FAILED;
    if (hslab_skeleton_fill(out->skeleton, err))
        return HSLAB_FAILED;

    status = write_faces(&writer, err);
    if (status == HSLAB_OK && !mesh->saves_as_array)
        status = write_index(&writer, err);
    if (hslab_agree(out->world, status, err))
        return HSLAB_FAILED;
    return write_fields(&writer, err);
}

struct hslab_result hslab_mesh_result(struct hslab_mesh *mesh)
{
    return (struct hslab_result){.write = write_mesh, .data = mesh, .content = HSLAB_RESULT_MESH};
}
