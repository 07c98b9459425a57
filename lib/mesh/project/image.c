/* A projection as a mesh, whose blocks are strips that ranks and threads share. */
#include "mesh/project/project.h"

#include "mesh/project/shares.h"
#include "mesh/result.h"
#include "mesh/threads/results.h"
#include "mesh/threads/twins.h"

#define WIDEST_STRIP ((size_t)1 << 16) /* in pixels; longer rows are made in several strips */
#define THREAD_STRIPS                                                           \
    2 /* at least this many for each of several threads, to even out their work \
       */

/* The producer of the image's fields. Field f is made from the chosen column f. */
static enum hslab_status fill_strip(void *context, size_t field, size_t block,
                                    const struct hslab_patch *patch, struct hslab_error *err)
{
    (void)block;
    struct hslab_projection *projection = context;
    const struct hslab_column *column = &projection->frame.mesh->table->chosen[field];
    struct hslab_window window;
    for (size_t side = 0; side < 2; side++) {
        window.sides[side].begin = (size_t)patch->box.low[side];
        window.sides[side].end = (size_t)patch->box.high[side];
    }
    return hslab_projection_strip(projection, column, &window, (double *)patch->data, err);
}

enum hslab_status hslab_projected_meaning(struct hslab_pool *pool, const struct hslab_mesh *mesh,
                                          const struct hslab_column *column, bool mean,
                                          struct hslab_meaning *meaning, struct hslab_error *err)
{
    if (mean) {
        *meaning = hslab_meaning_same_unit(column->meaning);
        meaning->has_missing = true; /* no weight gives NaN */
        return HSLAB_OK;
    }

    const double length = mesh->units[HSLAB_LENGTH_UNIT];
    *meaning = (struct hslab_meaning){.to_cgs = column->meaning.to_cgs * length};
    if (!column->meaning.unit || length == 0)
        return HSLAB_OK;
    return HSLAB_FORMAT(pool, meaning->unit, err, "(%s) (%g cm)", column->meaning.unit, length);
}

static enum hslab_status add_fields(struct hslab_projection *projection, struct hslab_error *err)
{
    const struct hslab_table *table = projection->frame.mesh->table;
    const struct hslab_producer producer = {.fill = fill_strip, .context = projection};
    const bool same_unit = projection->mean || projection->extreme != HSLAB_NO_EXTREME;
    for (size_t c = 0; c < table->chosen_count; c++) {
        const struct hslab_column *column = &table->chosen[c];
        struct hslab_meaning meaning;
        if (hslab_table_need_number(table, column, err) ||
            hslab_projected_meaning(projection->frame.image.pool, projection->frame.mesh, column,
                                    same_unit, &meaning, err) ||
            hslab_mesh_add_computed(&projection->frame.image, column->name, HSLAB_F64, meaning,
                                    producer, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Start a projection whose image has its fields, but as yet no strips. */
static enum hslab_status create_projection(struct hslab_pool *pool,
                                           struct hslab_projection **projection,
                                           struct hslab_mesh *mesh,
                                           const struct hslab_project_params *params,
                                           struct hslab_error *err)
{
    if (HSLAB_NEW(pool, *projection, 1, err) ||
        hslab_projection_start(*projection, mesh, params, err))
        return HSLAB_FAILED;
    (*projection)->frame.image.pool = pool;
    return add_fields(*projection, err);
}

/* Give the image a twin for each thread, if more than one pays. */
static enum hslab_status add_twins(struct hslab_mesh *image, const struct hslab_world *world,
                                   struct hslab_mesh *mesh,
                                   const struct hslab_project_params *params,
                                   struct hslab_error *err)
{
    const struct hslab_box pixels = hslab_mesh_domain(image, 0);
    const size_t wanted = hslab_twin_count(world, mesh, hslab_box_volume(&pixels), 0);
    const size_t threads = hslab_min(wanted, hslab_box_extent(&pixels, 0));
    if (threads <= 1)
        return HSLAB_OK;
    if (hslab_mesh_reserve_twins(image, threads, err))
        return HSLAB_FAILED;

    for (size_t t = 0; t < threads; t++) {
        struct hslab_mesh *twin;
        struct hslab_projection *projection;
        if (hslab_mesh_twin(image->pool, &twin, mesh, err) ||
            create_projection(twin->pool, &projection, twin, params, err))
            return HSLAB_FAILED;
        image->twins[t] = &projection->frame.image;
    }
    return HSLAB_OK;
}

/* The rows of a strip, if a rank has so many. Threads share the memory of one strip. */
static size_t rows_for_threads(struct hslab_projection *projection, size_t width, size_t own_rows)
{
    const size_t threads = projection->frame.image.twin_count;
    const size_t most = hslab_rows_per_strip(projection, width);
    if (threads == 0)
        return most;
    const size_t even = hslab_ceil_div(own_rows, threads * THREAD_STRIPS);
    return hslab_max(hslab_min(most / threads, even), 1);
}

enum hslab_status hslab_project(struct hslab_pool *pool, struct hslab_mesh **result,
                                const struct hslab_world *world, struct hslab_mesh *mesh,
                                const struct hslab_project_params *params, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_projection *projection = NULL;
    const enum hslab_status status = create_projection(pool, &projection, mesh, params, err) ||
                                     add_twins(&projection->frame.image, world, mesh, params, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    struct hslab_frame *frame = &projection->frame;
    struct hslab_blocks rows;
    if (hslab_share_image_rows(&local, &rows, world, frame, err))
        return HSLAB_FAILED;
    const size_t width = hslab_min(hslab_frame_size(frame, 1), WIDEST_STRIP);
    size_t tall = rows_for_threads(projection, width, hslab_frame_size(frame, 0) / world->size);
    hslab_all_reduce(world, &tall, 1, HSLAB_MIN); /* the ranks may have different threads */
    if (hslab_array_cut_strips(&frame->image, &rows, tall, width, err))
        return HSLAB_FAILED;
    frame->image.activity = "projecting";
    *result = &frame->image;
    return HSLAB_OK;
}
