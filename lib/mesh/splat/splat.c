/*
 * The table is taken in rounds of consecutive rows, which bounds the memory. The ranks share each
 * round, turn their rows into spots, and send a spot to every rank with a strip that it reaches.
 * Spots arrive in order of rank, and so each pixel gets them in order of row on any ranks.
 */
#include "mesh/splat/splat.h"

#include "mesh/result.h"
#include "mesh/splat/canvas.h"
#include "par/blocks/routing.h"
#include "par/collective.h"
#include "par/threads.h"

#define ROUND_ROWS ((size_t)1 << 18)
#define LEAST_ROWS_PER_RANK ((size_t)2048) /* in a round */
#define TASK_ROWS ((size_t)2048)

struct splatter {
    struct hslab_pool *pool;
    const struct hslab_world *world;
    struct hslab_subject *subject;
    const struct hslab_splat_field *fields;
    struct hslab_mesh image;
    struct hslab_blocks owners; /* of the image's blocks, which are its strips */
    struct hslab_splat_canvas canvas;

    /* A round. */
    struct hslab_subject_rows rows;
    struct hslab_buffer spots;

    /* Sending spots, if there are several ranks. */
    struct hslab_blocks ranks; /* a block for each */
    struct hslab_routing *routing;
    struct hslab_buffer copies, destinations;
    size_t copy_count;
    size_t spot;    /* the spot that is being copied */
    size_t *latest; /* by rank, 1 more than the last spot that was copied for it */
};

/* A task: turn some of the round's rows into spots. */
static enum hslab_status make_spots(void *context, size_t item, size_t thread,
                                    struct hslab_error *err)
{
    (void)thread;
    const struct splatter *splatter = context;
    const size_t end = hslab_min((item + 1) * TASK_ROWS, splatter->rows.count);
    const struct hslab_range range = {.begin = item * TASK_ROWS, .end = end};
    return hslab_subject_spots(splatter->subject, &splatter->rows, range, splatter->spots.data,
                               err);
}

/* The rows of a round that this rank reads. */
static struct hslab_range share_round(const struct splatter *splatter, struct hslab_range round)
{
    const struct hslab_table *table = splatter->subject->table;
    if (table->divided) {
        const size_t begin = hslab_max(round.begin, table->own.begin);
        return (struct hslab_range){begin, hslab_max(begin, hslab_min(round.end, table->own.end))};
    }
    const struct hslab_range share = hslab_my_share(splatter->world, round.end - round.begin);
    return (struct hslab_range){round.begin + share.begin, round.begin + share.end};
}

static enum hslab_status read_spots(struct splatter *splatter, size_t field,
                                    struct hslab_range range, struct hslab_error *err)
{
    const size_t count = range.end - range.begin;
    const struct hslab_column *column = &splatter->fields[field].column;
    if (hslab_subject_read(splatter->subject, column, range, &splatter->rows, err) ||
        hslab_reserve(splatter->pool, &splatter->spots, count * sizeof(struct hslab_spot), err))
        return HSLAB_FAILED;
    const size_t tasks = hslab_ceil_div(count, TASK_ROWS);
    return hslab_parallel_for(splatter->canvas.threads, tasks, make_spots, splatter, err);
}

/* Copy the current spot for the rank that holds a strip, unless that rank has a copy. */
static void copy_for_strip(void *context, size_t strip)
{
    struct splatter *splatter = context;
    const size_t rank = strip % splatter->world->size;
    if (splatter->latest[rank] == splatter->spot + 1)
        return;
    splatter->latest[rank] = splatter->spot + 1;

    const struct hslab_spot *spots = splatter->spots.data;
    struct hslab_spot *copies = splatter->copies.data;
    uint32_t *destinations = splatter->destinations.data;
    copies[splatter->copy_count] = spots[splatter->spot];
    destinations[splatter->copy_count++] = (uint32_t)rank;
}

static enum hslab_status address_spots(struct splatter *splatter, struct hslab_error *err)
{
    const size_t count = splatter->rows.count;
    const size_t most = count * splatter->world->size;
    if (hslab_reserve(splatter->pool, &splatter->copies, most * sizeof(struct hslab_spot), err) ||
        hslab_reserve(splatter->pool, &splatter->destinations, most * sizeof(uint32_t), err))
        return HSLAB_FAILED;

    const struct hslab_spot *spots = splatter->spots.data;
    memset(splatter->latest, 0, splatter->world->size * sizeof *splatter->latest);
    splatter->copy_count = 0;
    for (splatter->spot = 0; splatter->spot < count; splatter->spot++)
        hslab_splat_visit_strips(&splatter->canvas, &spots[splatter->spot], copy_for_strip,
                                 splatter);
    return HSLAB_OK;
}

/* Replace this rank's spots by all those that reach its strips, and count them. Collective. */
static enum hslab_status exchange_spots(struct splatter *splatter, size_t *count,
                                        struct hslab_error *err)
{
    const struct hslab_world *world = splatter->world;
    struct hslab_routing *routing = splatter->routing;
    if (hslab_agree(world, address_spots(splatter, err), err))
        return HSLAB_FAILED;
    if (hslab_routing_plan(routing, splatter->destinations.data, splatter->copy_count, err))
        return HSLAB_FAILED;
    if (hslab_routing_send(routing, splatter->copies.data, sizeof(struct hslab_spot), err))
        return HSLAB_FAILED;

    *count = hslab_routing_arrivals(routing, world->rank);
    const size_t bytes = *count * sizeof(struct hslab_spot);
    if (hslab_agree(world, hslab_reserve(splatter->pool, &splatter->spots, bytes, err), err))
        return HSLAB_FAILED;
    if (*count > 0)
        hslab_routing_take(routing, world->rank, splatter->spots.data);
    return HSLAB_OK;
}

/* The producer's prepare(). Collective. */
static enum hslab_status paint_field(void *context, size_t field, struct hslab_error *err)
{
    struct splatter *splatter = context;
    const struct hslab_world *world = splatter->world;
    const struct hslab_table *table = splatter->subject->table;
    size_t step = hslab_max(ROUND_ROWS, LEAST_ROWS_PER_RANK * world->size);
    if (table->divided)
        step /= world->size; /* one rank may have the whole round */

    hslab_splat_clear(&splatter->canvas);
    for (size_t first = 0; first < table->rows; first += step) {
        const struct hslab_range round = {first, hslab_min(first + step, table->rows)};
        if (hslab_agree(world, read_spots(splatter, field, share_round(splatter, round), err), err))
            return HSLAB_FAILED;
        size_t count = splatter->rows.count;
        if (world->size > 1 && exchange_spots(splatter, &count, err))
            return HSLAB_FAILED;
        const enum hslab_status status =
            hslab_splat_paint(&splatter->canvas, splatter->spots.data, count, err);
        if (hslab_agree(world, status, err))
            return HSLAB_FAILED;
        hslab_report_progress(world, "projecting", round.end, table->rows);
    }
    return HSLAB_OK;
}

/* The producer's fill(). */
static enum hslab_status fill_strip(void *context, size_t field, size_t block,
                                    const struct hslab_patch *patch, struct hslab_error *err)
{
    (void)field; /* the canvas holds the prepared field */
    (void)err;
    const struct splatter *splatter = context;
    const struct hslab_camera *camera = &splatter->subject->camera;
    const struct hslab_strip *strip =
        &splatter->canvas.strips[block - splatter->owners.local.begin];
    double per_area = 1;
    for (size_t side = 0; side < hslab_camera_sides(camera); side++)
        per_area *= camera->pixels_per_length[side];

    double *out = (double *)patch->data;
    for (size_t row = 0; row < strip->rows.end - strip->rows.begin; row++) {
        for (size_t column = 0; column < strip->width; column++) {
            const size_t pixel = row * strip->stride + column;
            const double sum = strip->sums[0][pixel];
            if (strip->channels == 1)
                *out++ = sum * per_area;
            else
                *out++ = strip->sums[1][pixel] != 0 ? sum / strip->sums[1][pixel] : NAN;
        }
    }
    return HSLAB_OK;
}

static enum hslab_status start_image(struct splatter *splatter, struct hslab_error *err)
{
    const struct hslab_camera *camera = &splatter->subject->camera;
    struct hslab_mesh *image = &splatter->image;
    const size_t dimensions = hslab_max(hslab_camera_sides(camera), 1);
    if (hslab_mesh_start(image, dimensions, camera->size, false, err))
        return HSLAB_FAILED;

    image->facts = splatter->subject->table->facts;
    image->saves_as_array = true;
    HSLAB_ASSUME(dimensions <= 2);
    for (size_t side = 0; side < dimensions; side++) {
        image->left[side] = camera->left[side];
        image->right[side] = camera->right[side];
        image->periodic[side] = camera->repeat_pixels[side] == (double)camera->size[side];
        image->axis[side].meaning =
            hslab_meaning_same_unit(splatter->subject->positions.axes[0].meaning);
        const size_t axis = hslab_sight_side_axis(&camera->sight, side);
        const bool turned = camera->sight.tilted || hslab_dot(camera->origin, camera->origin) > 0;
        if (turned)
            image->labels[side] = "uv"[side];
        else
            image->labels[side] = "xyz"[axis];
    }
    return HSLAB_OK;
}

/* Give the image a block for each strip, in order of rank. */
static enum hslab_status list_strips(struct splatter *splatter, struct hslab_error *err)
{
    const struct hslab_splat_canvas *canvas = &splatter->canvas;
    const size_t ranks = splatter->world->size;
    const size_t shape[] = {(size_t)1 << canvas->strip_shift, splatter->subject->camera.size[1], 1};
    struct hslab_box box = hslab_mesh_domain(&splatter->image, 0);
    for (size_t rank = 0; rank < ranks; rank++) {
        for (size_t strip = rank; strip < canvas->all_strips; strip += ranks) {
            const struct hslab_range rows = hslab_splat_strip_rows(canvas, strip);
            box.low[0] = (int64_t)rows.begin;
            box.high[0] = (int64_t)rows.end;
            if (hslab_mesh_tile(&splatter->image, 0, &box, shape, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

static enum hslab_status start_splatter(struct splatter *splatter, size_t field_count,
                                        struct hslab_error *err)
{
    struct hslab_pool *pool = splatter->pool;
    const struct hslab_world *world = splatter->world;
    if (start_image(splatter, err) ||
        hslab_splat_canvas_start(pool, &splatter->canvas, world, splatter->subject, err))
        return HSLAB_FAILED;
    if (list_strips(splatter, err) || HSLAB_NEW(pool, splatter->latest, world->size, err))
        return HSLAB_FAILED;

    const struct hslab_producer producer = {
        .prepare = paint_field, .fill = fill_strip, .context = splatter};
    for (size_t f = 0; f < field_count; f++) {
        const struct hslab_splat_field *field = &splatter->fields[f];
        if (hslab_mesh_add_computed(&splatter->image, field->name, HSLAB_F64, field->meaning,
                                    producer, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_splat(struct hslab_pool *pool, struct hslab_mesh **result,
                              const struct hslab_world *world, struct hslab_subject *subject,
                              const struct hslab_splat_field *fields, size_t count,
                              struct hslab_error *err)
{
    struct splatter *splatter;
    enum hslab_status status = HSLAB_NEW(pool, splatter, 1, err);
    if (status == HSLAB_OK) {
        *splatter = (struct splatter){
            .pool = pool,
            .world = world,
            .subject = subject,
            .fields = fields,
            .image = {.pool = pool, .name = subject->table->name, .owners = &splatter->owners},
            .rows = {.pool = pool},
        };
        status = start_splatter(splatter, count, err);
    }
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    *result = &splatter->image;
    if (hslab_blocks_create(pool, &splatter->owners, world, splatter->canvas.strip_count, err))
        return HSLAB_FAILED;
    if (hslab_blocks_create(pool, &splatter->ranks, world, 1, err))
        return HSLAB_FAILED;
    return hslab_routing_create(pool, &splatter->routing, &splatter->ranks, err);
}
