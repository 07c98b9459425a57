#include "spectra/fourier.h"

#include <fftw3.h>
#include <limits.h>

#include "par/threads.h"

#define COLUMNS 4 /* that are transformed together; they fill a cache line */

static void destroy_plan(void *plan)
{
    fftw_destroy_plan(plan);
}

static enum hslab_status keep_plan(struct hslab_pool *pool, void **kept, fftw_plan plan,
                                   struct hslab_error *err)
{
    *kept = plan;
    return (!plan && hslab_fail(err, "FFTW has no plan for this grid")) ||
           hslab_defer(pool, destroy_plan, plan, err);
}

static enum hslab_status make_plans(struct hslab_fourier *f, struct hslab_error *err)
{
    const int plane[] = {(int)f->size[1], (int)f->size[2]}, padded[] = {plane[0], (int)f->stride},
              length = (int)f->size[0];
    fftw_complex *work = (fftw_complex *)*f->work;
    return keep_plan(f->pool, &f->first_plan,
                     fftw_plan_many_dft_r2c(2, plane, 1, *f->reals, NULL, 1, 0, work, padded, 1, 0,
                                            FFTW_ESTIMATE | FFTW_PRESERVE_INPUT),
                     err) ||
           keep_plan(f->pool, &f->second_plan,
                     fftw_plan_many_dft(1, &length, COLUMNS, work, NULL, (int)f->stride, 1, work,
                                        NULL, (int)f->stride, 1, FFTW_FORWARD, FFTW_ESTIMATE),
                     err);
}

enum hslab_status hslab_fourier_start(struct hslab_pool *pool, struct hslab_fourier *fourier,
                                      const struct hslab_world *world, struct hslab_mesh *mesh,
                                      struct hslab_error *err)
{
    struct hslab_fourier *f = fourier;
    const bool flat = mesh->dimensions == 2; /* then share its rows, not its one plane */
    *f = (struct hslab_fourier){
        pool, world, {pool, mesh}, {mesh->axes[flat], mesh->axes[!flat], mesh->axes[2]}};
    for (size_t k = 0; k < 3; k++)
        if ((f->size[k] = (size_t)mesh->levels[0].cells[f->axes[k]]) > INT_MAX / 2 || !f->size[k])
            return hslab_fail(err, "%s: an axis of %zu cells cannot be transformed", mesh->name,
                              f->size[k]);
    f->modes = f->size[2] / 2 + 1;
    f->stride = hslab_round_up(f->modes, COLUMNS);
    f->threads = hslab_thread_count(world);
    f->planes = hslab_my_share(world, f->size[1]);
    if (HSLAB_NEW(pool, f->out, world->size, err) || HSLAB_NEW(pool, f->reals, f->threads, err) ||
        HSLAB_CHECK_POINTER(f->work = hslab_alloc(pool, f->threads, sizeof(void *), err)))
        return HSLAB_FAILED;
    for (size_t t = 0; t < f->threads; t++)
        if (HSLAB_BULK(pool, f->reals[t], f->size[1] * f->size[2], err) ||
            HSLAB_BULK(pool, f->work[t], f->size[1] * f->stride, err))
            return HSLAB_FAILED;
    return make_plans(f, err);
}

static size_t part_bytes(const struct hslab_fourier *f, size_t from, size_t to)
{
    const struct hslab_range rows = hslab_share(f->size[0], from, f->world->size),
                             planes = hslab_share(f->size[1], to, f->world->size);
    return (rows.end - rows.begin) * (planes.end - planes.begin) * f->modes *
           sizeof(struct hslab_complex);
}

/*
 * What stays on this rank is made where it stays. The rest is sent from buffers that fields share.
 */
static enum hslab_status make_room(struct hslab_fourier *f, struct hslab_half_done *half,
                                   struct hslab_error *err)
{
    const size_t me = f->world->rank;
    if (HSLAB_NEW(f->pool, half->parts, f->world->size, err))
        return HSLAB_FAILED;
    for (size_t r = 0; r < f->world->size; r++)
        if (HSLAB_CHECK_POINTER(
                half->parts[r].data = hslab_alloc_bulk(
                    f->pool, half->parts[r].bytes = part_bytes(f, r, me), 1, err)) ||
            (r != me && !f->out[r].data &&
             HSLAB_CHECK_POINTER(f->out[r].data = hslab_alloc_bulk(
                                     f->pool, f->out[r].bytes = part_bytes(f, me, r), 1, err))))
            return HSLAB_FAILED;
    f->out[me] = half->parts[me];
    return HSLAB_OK;
}

static void transform_plane(const struct hslab_fourier *f, double *values, size_t thread,
                            size_t row, size_t rows)
{
    fftw_execute_dft_r2c(f->first_plan, values, (fftw_complex *)f->work[thread]);
    for (size_t r = 0; r < f->world->size; r++) {
        const struct hslab_range planes = hslab_share(f->size[1], r, f->world->size);
        for (size_t j = planes.begin; j < planes.end; j++)
            memcpy((struct hslab_complex *)f->out[r].data +
                       ((j - planes.begin) * rows + row) * f->modes,
                   f->work[thread] + j * f->stride, f->modes * sizeof **f->work);
    }
}

/* Point *values at a plane: in the file's mapping if it is aligned as the plan's own memory is. */
static enum hslab_status read_plane(struct hslab_fourier *f, size_t field, size_t index,
                                    double **values, struct hslab_error *err)
{
    struct hslab_mesh *mesh = f->halo.mesh;
    struct hslab_box box = hslab_mesh_domain(mesh, 0);
    struct hslab_patch stored = {0};
    box.low[f->axes[0]] = (int64_t)index;
    box.high[f->axes[0]] = (int64_t)index + 1;
    if (mesh->tile[0] &&
        hslab_mesh_read(mesh, field, hslab_mesh_block_at(mesh, box.low), &stored, err))
        return HSLAB_FAILED;
    if (stored.mapped && (uintptr_t)hslab_patch_at(&stored, box.low) % 64 == 0) {
        *values = (double *)hslab_patch_at(&stored, box.low);
        return HSLAB_OK;
    }
    const struct hslab_patch patch = hslab_patch_over(*values, &box, mesh->axes, sizeof(double));
    return hslab_fill_patch(&f->halo, field, 0, &patch, err);
}

static enum hslab_status transform_planes(struct hslab_fourier *f, size_t field, double *magnitude,
                                          struct hslab_error *err)
{
    const struct hslab_range mine = hslab_my_share(f->world, f->size[0]);
    bool failed = false;
    double largest = 0;
#pragma omp parallel for num_threads((int)f->threads) schedule(static) reduction(max : largest)
    for (size_t i = mine.begin; i < mine.end; i++) {
        const size_t thread = hslab_thread();
        double *values = f->reals[thread];
        bool skipped;
#pragma omp critical
        skipped = failed = failed || read_plane(f, field, i, &values, err);
        if (skipped)
            continue;
        for (size_t k = 0; k < f->size[2]; k++)
            largest = fmax(largest, fabs(values[k]));
        transform_plane(f, values, thread, i - mine.begin, mine.end - mine.begin);
    }
    *magnitude = largest;
    hslab_files_drop_pages();
    return failed;
}

enum hslab_status hslab_fourier_begin(struct hslab_fourier *fourier, struct hslab_half_done *half,
                                      size_t field, struct hslab_error *err)
{
    if (hslab_agree(fourier->world,
                    make_room(fourier, half, err) ||
                        transform_planes(fourier, field, &half->magnitude, err),
                    err))
        return HSLAB_FAILED;
    hslab_all_reduce(fourier->world, &half->magnitude, 1,
                     HSLAB_MAX); /* positive doubles order as their bits do */
    hslab_exchange_spans(fourier->world, fourier->out, half->parts);
    return HSLAB_OK;
}

void hslab_fourier_finish(const struct hslab_fourier *fourier, const struct hslab_half_done *half,
                          size_t plane, struct hslab_complex *out)
{
    const struct hslab_fourier *f = fourier;
    for (size_t r = 0; r < f->world->size; r++) {
        const struct hslab_range rows = hslab_share(f->size[0], r, f->world->size);
        const struct hslab_complex *in =
            (const struct hslab_complex *)half->parts[r].data +
            (plane - f->planes.begin) * (rows.end - rows.begin) * f->modes;
        for (size_t i = rows.begin; i < rows.end; i++, in += f->modes)
            memset(mempcpy(out + i * f->stride, in, f->modes * sizeof *in), 0,
                   (f->stride - f->modes) * sizeof *in);
    }
    for (size_t k = 0; k < f->stride; k += COLUMNS)
        fftw_execute_dft(f->second_plan, (fftw_complex *)(out + k), (fftw_complex *)(out + k));
}
