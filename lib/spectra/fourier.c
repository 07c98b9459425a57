#include "spectra/fourier.h"

#include <fftw3.h>
#include <limits.h>
#include <pthread.h>

#include "par/blocks.h"
#include "par/threads.h"
#include "pipe/paged.h"

#define COLUMNS 4         /* values of k that are transformed along i together: a cache line */
#define PLAN_ALIGNMENT 64 /* of the memory that the plans were made for, in bytes */
#define THREAD_CELLS ((size_t)1 << 12) /* the fewest that are worth a thread */

static void destroy_plan(void *plan)
{
    fftw_destroy_plan(plan);
}

/* Check a new plan, and have the pool destroy it. */
static enum hslab_status keep_plan(struct hslab_pool *pool, fftw_plan plan, struct hslab_error *err)
{
    if (!plan)
        return hslab_fail(err, "FFTW has no plan for this grid");
    return hslab_defer(pool, destroy_plan, plan, err);
}

static enum hslab_status make_plans(struct hslab_fourier *fourier, struct hslab_error *err)
{
    const int length = (int)fourier->size[0];
    const int stride = (int)fourier->stride;
    const int shape[] = {(int)fourier->size[1], (int)fourier->size[2]};
    const int padded_shape[] = {shape[0], stride};
    fftw_complex *modes = (fftw_complex *)fourier->results[0];

    /* One real plane along j and k. It may lie in a file's mapping, and so must not be changed. */
    fourier->plane_plan =
        fftw_plan_many_dft_r2c(2, shape, 1, fourier->real_planes[0], NULL, 1, 0, modes,
                               padded_shape, 1, 0, FFTW_ESTIMATE | FFTW_PRESERVE_INPUT);
    if (keep_plan(fourier->pool, fourier->plane_plan, err))
        return HSLAB_FAILED;

    /* A few neighbouring columns along i, in place. */
    fourier->column_plan = fftw_plan_many_dft(1, &length, COLUMNS, modes, NULL, stride, 1, modes,
                                              NULL, stride, 1, FFTW_FORWARD, FFTW_ESTIMATE);
    return keep_plan(fourier->pool, fourier->column_plan, err);
}

static enum hslab_status choose_axes(struct hslab_fourier *fourier, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = fourier->mesh;
    memcpy(fourier->axes, mesh->axes, sizeof fourier->axes);
    if (mesh->dimensions == 2) {
        /* The unused axis becomes j, so that the ranks have more than one i to share. */
        fourier->axes[0] = mesh->axes[1];
        fourier->axes[1] = mesh->axes[0];
    }

    for (size_t a = 0; a < 3; a++) {
        const size_t cells = (size_t)mesh->levels[0].cells[fourier->axes[a]];
        if (cells == 0 || cells > INT_MAX / 2)
            return hslab_fail(err, "%s: an axis of %zu cells cannot be transformed", mesh->name,
                              cells);
        fourier->size[a] = cells;
    }
    return HSLAB_OK;
}

/* Whether the mesh is a line whose parts are on several ranks, although it is a single plane. */
static bool is_divided_line(const struct hslab_mesh *mesh)
{
    return mesh->owners && mesh->dimensions == 1;
}

/* Fail unless the blocks follow each other along an axis, and each is whole along the others. */
static enum hslab_status need_slabs(const struct hslab_mesh *mesh, size_t axis,
                                    struct hslab_error *err)
{
    struct hslab_box expected = hslab_mesh_domain(mesh, 0);
    for (size_t b = 0; b < mesh->block_count; b++) {
        const struct hslab_box *box = &mesh->blocks[b].box;
        expected.high[axis] = box->high[axis];
        if (memcmp(box, &expected, sizeof expected) != 0)
            return hslab_fail(err, "%s: is not divided into slabs; save it first", mesh->name);
        expected.low[axis] = box->high[axis];
    }
    return HSLAB_OK;
}

/* Fill in i_starts. A rank takes the planes of the slabs that it owns, or else an even share. */
static enum hslab_status share_planes(struct hslab_fourier *fourier, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = fourier->mesh;
    const size_t ranks = fourier->world->size;
    const size_t slab_axis = is_divided_line(mesh) ? fourier->axes[2] : fourier->axes[0];
    if (mesh->owners && need_slabs(mesh, slab_axis, err))
        return HSLAB_FAILED;
    if (HSLAB_NEW(fourier->pool, fourier->i_starts, ranks + 1, err))
        return HSLAB_FAILED;

    for (size_t rank = 0; rank < ranks; rank++) {
        size_t end = hslab_share(fourier->size[0], rank, ranks).end;
        if (mesh->owners && !is_divided_line(mesh)) {
            const size_t slabs_so_far = mesh->owners->starts[rank + 1];
            end = slabs_so_far > 0 ? (size_t)mesh->blocks[slabs_so_far - 1].box.high[slab_axis] : 0;
        }
        fourier->i_starts[rank + 1] = end;
    }
    return HSLAB_OK;
}

static enum hslab_status allocate_planes(struct hslab_fourier *fourier, struct hslab_error *err)
{
    struct hslab_pool *pool = fourier->pool;
    if (HSLAB_NEW(pool, fourier->outgoing, fourier->world->size, err) ||
        HSLAB_NEW(pool, fourier->real_planes, fourier->threads, err))
        return HSLAB_FAILED;
    fourier->results = hslab_alloc(pool, fourier->threads, sizeof(void *), err);
    if (!fourier->results)
        return HSLAB_FAILED;

    for (size_t t = 0; t < fourier->threads; t++) {
        if (HSLAB_BULK(pool, fourier->real_planes[t], fourier->size[1] * fourier->size[2], err) ||
            HSLAB_BULK(pool, fourier->results[t], fourier->size[1] * fourier->stride, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_fourier_start(struct hslab_pool *pool, struct hslab_fourier *fourier,
                                      const struct hslab_world *world, struct hslab_mesh *mesh,
                                      size_t memory, struct hslab_error *err)
{
    *fourier = (struct hslab_fourier){
        .pool = pool,
        .world = world,
        .mesh = mesh,
        .filler = {.pool = pool, .mesh = mesh},
    };
    if (choose_axes(fourier, err))
        return HSLAB_FAILED;
    fourier->modes = fourier->size[2] / 2 + 1;
    fourier->stride = hslab_round_up(fourier->modes, COLUMNS);
    const size_t cells = fourier->size[0] * fourier->size[1] * fourier->size[2];
    fourier->threads = hslab_min(hslab_thread_count(world), hslab_ceil_div(cells, THREAD_CELLS));
    fourier->memory_left = memory;
    fourier->planes = hslab_my_share(world, fourier->size[1]);
    return share_planes(fourier, err) || allocate_planes(fourier, err) || make_plans(fourier, err);
}

/* The values of i that a rank transforms first. */
static struct hslab_range i_range(const struct hslab_fourier *fourier, size_t rank)
{
    return (struct hslab_range){.begin = fourier->i_starts[rank],
                                .end = fourier->i_starts[rank + 1]};
}

/* The values of j that a rank ends with. */
static struct hslab_range j_range(const struct hslab_fourier *fourier, size_t rank)
{
    return hslab_share(fourier->size[1], rank, fourier->world->size);
}

/* The size of the modes that one rank computes and another ends with. */
static size_t part_bytes(const struct hslab_fourier *fourier, size_t from, size_t to)
{
    const struct hslab_range is = i_range(fourier, from);
    const struct hslab_range js = j_range(fourier, to);
    const size_t rows = (is.end - is.begin) * (js.end - js.begin);
    return rows * fourier->modes * sizeof(struct hslab_complex);
}

/* Give memory to a span for each rank, whose bytes are set. */
static enum hslab_status allocate_spans(struct hslab_fourier *fourier, struct hslab_span *spans,
                                        struct hslab_error *err)
{
    size_t bytes = 0;
    for (size_t rank = 0; rank < fourier->world->size; rank++)
        bytes += hslab_round_up(spans[rank].bytes, PLAN_ALIGNMENT);
    char *room = hslab_alloc_paged(fourier->pool, bytes, fourier->memory_left, err);
    if (!room)
        return HSLAB_FAILED;
    if (bytes <= fourier->memory_left)
        fourier->memory_left -= bytes;

    for (size_t rank = 0; rank < fourier->world->size; rank++) {
        spans[rank].data = room;
        room += hslab_round_up(spans[rank].bytes, PLAN_ALIGNMENT);
    }
    return HSLAB_OK;
}

/*
 * Allocate a field's parts. What stays on this rank is computed straight into its part, and the
 * rest is sent from buffers that all the fields share.
 */
static enum hslab_status allocate_parts(struct hslab_fourier *fourier,
                                        struct hslab_partial_transform *partial,
                                        struct hslab_error *err)
{
    const size_t me = fourier->world->rank;
    const size_t ranks = fourier->world->size;
    if (HSLAB_NEW(fourier->pool, partial->parts, ranks, err))
        return HSLAB_FAILED;
    for (size_t rank = 0; rank < ranks; rank++)
        partial->parts[rank].bytes = part_bytes(fourier, rank, me);
    if (allocate_spans(fourier, partial->parts, err))
        return HSLAB_FAILED;

    const bool is_first_field = !fourier->outgoing[me].data;
    if (is_first_field) {
        for (size_t rank = 0; rank < ranks; rank++)
            fourier->outgoing[rank].bytes = rank == me ? 0 : part_bytes(fourier, me, rank);
        if (allocate_spans(fourier, fourier->outgoing, err))
            return HSLAB_FAILED;
    }
    fourier->outgoing[me] = partial->parts[me];
    return HSLAB_OK;
}

/* The sum of n absolute values. It is kept in several parts, so that it can be vectorised. */
static double sum_sizes(const double *values, size_t n)
{
    double parts[8] = {0};
    const size_t width = HSLAB_LENGTH(parts);
    size_t i = 0;
    for (; i + width <= n; i += width) {
#pragma GCC unroll 8
        for (size_t k = 0; k < width; k++)
            parts[k] += fabs(values[i + k]);
    }

    double sum = 0;
    for (; i < n; i++)
        sum += fabs(values[i]);
    for (size_t k = 0; k < width; k++)
        sum += parts[k];
    return sum;
}

/*
 * Transform the plane of one of this rank's values of i, and put each row of the result among those
 * for the rank that ends with it. Returns the sum of the absolute values in the plane.
 */
static double transform_plane(const struct hslab_fourier *fourier, double *values, size_t i,
                              size_t thread)
{
    const double sizes = sum_sizes(values, fourier->size[1] * fourier->size[2]);
    struct hslab_complex *result = fourier->results[thread];
    fftw_execute_dft_r2c(fourier->plane_plan, values, (fftw_complex *)result);

    const struct hslab_range is = i_range(fourier, fourier->world->rank);
    for (size_t rank = 0; rank < fourier->world->size; rank++) {
        const struct hslab_range js = j_range(fourier, rank);
        struct hslab_complex *part = fourier->outgoing[rank].data;
        for (size_t j = js.begin; j < js.end; j++) {
            const size_t row = (j - js.begin) * (is.end - is.begin) + (i - is.begin);
            memcpy(part + row * fourier->modes, result + j * fourier->stride,
                   fourier->modes * sizeof *result);
        }
    }
    return sizes;
}

/*
 * Read the plane i into the memory at *values. If it lies in a file's mapping, aligned as the plan
 * needs, point *values at it instead.
 */
static enum hslab_status read_plane(struct hslab_fourier *fourier, size_t field, size_t i,
                                    double **values, struct hslab_error *err)
{
    struct hslab_mesh *mesh = fourier->mesh;
    struct hslab_box box = hslab_mesh_domain(mesh, 0);
    box.low[fourier->axes[0]] = (int64_t)i;
    box.high[fourier->axes[0]] = (int64_t)i + 1;

    if (mesh->tile[0] != 0) {
        struct hslab_patch stored;
        if (hslab_mesh_read(mesh, field, hslab_mesh_block_at(mesh, box.low), &stored, err))
            return HSLAB_FAILED;
        char *plane = hslab_patch_at(&stored, box.low);
        if (stored.mapped && (uintptr_t)plane % PLAN_ALIGNMENT == 0) {
            *values = (double *)plane;
            return HSLAB_OK;
        }
    }
    const struct hslab_patch patch = hslab_patch_over(*values, &box, mesh->axes, sizeof(double));
    return hslab_fill_patch(&fourier->filler, field, 0, &patch, err);
}

/* What the threads share while they transform a field along j and k. */
struct plane_work {
    struct hslab_fourier *fourier;
    size_t field;
    struct hslab_sum *sizes; /* by thread */

    /* For a mesh whose blocks have owners, by thread: room for a slab. */
    double **values;

    /* For any other. Only one thread at a time may read it, and it is read in order. */
    pthread_mutex_t reading;
    size_t next; /* the first plane that has not been read */
};

/* A task: read whichever plane is next, and transform it. */
static enum hslab_status transform_next_plane(void *context, size_t item, size_t thread,
                                              struct hslab_error *err)
{
    (void)item;
    struct plane_work *work = context;
    double *values = work->fourier->real_planes[thread];
    pthread_mutex_lock(&work->reading);
    const size_t i = work->next;
    const enum hslab_status status = read_plane(work->fourier, work->field, i, &values, err);
    if (status == HSLAB_OK)
        work->next++; /* or else every thread fails at the same plane */
    pthread_mutex_unlock(&work->reading);
    if (status)
        return HSLAB_FAILED;

    const double plane_sizes = transform_plane(work->fourier, values, i, thread);
    hslab_sum_add(&work->sizes[thread], &plane_sizes, 1);
    return HSLAB_OK;
}

static enum hslab_status transform_planes(struct plane_work *work, struct hslab_error *err)
{
    const struct hslab_fourier *fourier = work->fourier;
    const struct hslab_range mine = i_range(fourier, fourier->world->rank);
    work->next = mine.begin;
    const enum hslab_status status = hslab_parallel_for(fourier->threads, mine.end - mine.begin,
                                                        transform_next_plane, work, err);
    hslab_files_drop_pages();
    return status;
}

/* A task: compute one of this rank's slabs, and transform its planes while they are in the cache.
 */
static enum hslab_status transform_slab(void *context, size_t item, size_t thread,
                                        struct hslab_error *err)
{
    const struct plane_work *work = context;
    const struct hslab_fourier *fourier = work->fourier;
    struct hslab_mesh *mesh = fourier->mesh;
    const size_t slab = mesh->owners->local.begin + item;
    const struct hslab_box *box = &mesh->blocks[slab].box;
    double *values = work->values[thread];
    const struct hslab_patch patch = hslab_patch_over(values, box, mesh->axes, sizeof *values);
    if (hslab_mesh_read_into(mesh, work->field, slab, &patch, err))
        return HSLAB_FAILED;

    const size_t cells = fourier->size[1] * fourier->size[2];
    const size_t first = (size_t)box->low[fourier->axes[0]];
    for (size_t p = 0; p < hslab_box_extent(box, fourier->axes[0]); p++) {
        double *plane = values + p * cells;
        if ((uintptr_t)plane % PLAN_ALIGNMENT != 0)
            plane = memcpy(fourier->real_planes[thread], plane, cells * sizeof *plane);
        const double plane_sizes = transform_plane(fourier, plane, first + p, thread);
        hslab_sum_add(&work->sizes[thread], &plane_sizes, 1);
    }
    return HSLAB_OK;
}

static enum hslab_status transform_slabs(struct plane_work *work, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_mesh *mesh = work->fourier->mesh;
    const size_t slabs = hslab_blocks_held(mesh->owners);
    const size_t threads = hslab_min(work->fourier->threads, slabs);
    size_t most_cells = 0;
    for (size_t slab = mesh->owners->local.begin; slab < mesh->owners->local.end; slab++)
        most_cells = hslab_max(most_cells, hslab_box_volume(&mesh->blocks[slab].box));

    if (HSLAB_NEW(&local, work->values, threads, err))
        return HSLAB_FAILED;
    for (size_t t = 0; t < threads; t++) {
        if (HSLAB_BULK(&local, work->values[t], most_cells, err))
            return HSLAB_FAILED;
    }
    return hslab_parallel_for(threads, slabs, transform_slab, work, err);
}

/* Transform this rank's planes, and add their absolute values to sizes. */
static enum hslab_status transform_in_threads(struct hslab_fourier *fourier, size_t field,
                                              struct hslab_sum *sizes, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct plane_work work = {
        .fourier = fourier,
        .field = field,
        .reading = PTHREAD_MUTEX_INITIALIZER,
    };
    if (HSLAB_NEW(&local, work.sizes, fourier->threads, err))
        return HSLAB_FAILED;
    const enum hslab_status status =
        fourier->mesh->owners ? transform_slabs(&work, err) : transform_planes(&work, err);
    for (size_t t = 0; t < fourier->threads; t++)
        hslab_sum_merge(sizes, &work.sizes[t]);
    return status;
}

/* Read this rank's blocks of a line into their places in the memory for the whole line. */
static enum hslab_status read_own_part(struct hslab_mesh *mesh, size_t field, double *line,
                                       struct hslab_span *part, struct hslab_error *err)
{
    const struct hslab_range mine = mesh->owners->local;
    *part = (struct hslab_span){.data = line};
    for (size_t block = mine.begin; block < mine.end; block++) {
        const struct hslab_box *box = &mesh->blocks[block].box;
        const struct hslab_box domain = hslab_mesh_domain(mesh, 0);
        const struct hslab_patch whole = hslab_patch_over(line, &domain, mesh->axes, sizeof *line);
        struct hslab_patch values;
        if (hslab_mesh_read(mesh, field, block, &values, err))
            return HSLAB_FAILED;
        hslab_patch_copy(&whole, &values, box, mesh->axes);
        if (block == mine.begin)
            part->data = line + box->low[0];
        part->bytes += hslab_box_volume(box) * sizeof *line;
    }
    return HSLAB_OK;
}

/* Join the parts of a divided line, and transform it on the rank that has its plane. Collective. */
static enum hslab_status transform_divided_line(struct hslab_fourier *fourier, size_t field,
                                                struct hslab_sum *sizes, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    double *line = fourier->real_planes[0];
    struct hslab_span part, whole;
    const enum hslab_status status = read_own_part(fourier->mesh, field, line, &part, err);
    if (hslab_agree(fourier->world, status, err))
        return HSLAB_FAILED;
    if (hslab_all_gather(&local, fourier->world, part, &whole, err))
        return HSLAB_FAILED;

    if (fourier->world->rank == 0) {
        memcpy(line, whole.data, whole.bytes);
        const double line_sizes = transform_plane(fourier, line, 0, 0);
        hslab_sum_add(sizes, &line_sizes, 1);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_fourier_begin(struct hslab_fourier *fourier,
                                      struct hslab_partial_transform *partial, size_t field,
                                      struct hslab_error *err)
{
    const struct hslab_world *world = fourier->world;
    if (hslab_mesh_prepare_field(fourier->mesh, field, err))
        return HSLAB_FAILED;
    enum hslab_status status = allocate_parts(fourier, partial, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    partial->sizes = (struct hslab_sum){0};
    if (is_divided_line(fourier->mesh))
        status = transform_divided_line(fourier, field, &partial->sizes, err);
    else
        status = transform_in_threads(fourier, field, &partial->sizes, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    hslab_all_reduce(world, &partial->sizes, HSLAB_SUM_WORDS, HSLAB_SUM);
    hslab_exchange_spans(world, fourier->outgoing, partial->parts);
    return HSLAB_OK;
}

void hslab_fourier_finish(const struct hslab_fourier *fourier,
                          const struct hslab_partial_transform *partial, size_t j,
                          struct hslab_complex *out)
{
    const size_t modes = fourier->modes;
    const size_t stride = fourier->stride;
    for (size_t rank = 0; rank < fourier->world->size; rank++) {
        const struct hslab_range is = i_range(fourier, rank);
        const struct hslab_complex *part = partial->parts[rank].data;
        const size_t first_row = (j - fourier->planes.begin) * (is.end - is.begin);
        for (size_t i = is.begin; i < is.end; i++) {
            struct hslab_complex *row = out + i * stride;
            memcpy(row, part + (first_row + i - is.begin) * modes, modes * sizeof *row);
            memset(row + modes, 0, (stride - modes) * sizeof *row);
        }
    }

    for (size_t k = 0; k < stride; k += COLUMNS) {
        fftw_complex *columns = (fftw_complex *)(out + k);
        fftw_execute_dft(fourier->column_plan, columns, columns);
    }
}
