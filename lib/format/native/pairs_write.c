#include "format/native/pairs.h"

#include "particle/near/referring.h"
#include "particle/near/rows.h"

#define STEP ((size_t)1 << 18) /* values that are converted and written together */

/* The datasets, in the order in which they are declared. */
enum { ROW, RADIUS, STARTS, CENTRES, BASE };

static enum hslab_status declare_layout(struct hslab_skeleton *skeleton,
                                        const struct hslab_near_layout *layout,
                                        struct hslab_error *err)
{
    const int32_t bare = layout->bare ? 1 : 0;
    if (layout->prefix && hslab_skeleton_text(skeleton, "/", "prefix", layout->prefix, err))
        return HSLAB_FAILED;
    if (!layout->has_radii &&
        hslab_skeleton_attribute(skeleton, "/", "radius", HSLAB_F64, 0, &layout->radius, err))
        return HSLAB_FAILED;
    return hslab_skeleton_attribute(skeleton, "/", "bare", HSLAB_I32, 0, &bare, err);
}

static enum hslab_status declare(struct hslab_output *out, const struct hslab_near *near,
                                 const char *base, struct hslab_error *err)
{
    const size_t pairs = near->pairs.total;
    const size_t points = near->layout.point_count;
    const struct {
        const char *path;
        struct hslab_type type;
        size_t rank;
        size_t shape[2];
    } datasets[] = {
        [ROW] = {"/row", hslab_short_row_type(near->search.particles.table), 1, {pairs}},
        [RADIUS] = {"/radius", HSLAB_F64, 1, {pairs}},
        [STARTS] = {"/starts", HSLAB_U64, 1, {points + 1}},
        [CENTRES] = {"/centres",
                     HSLAB_F64,
                     2,
                     {points, sizeof(struct hslab_centre) / sizeof(double)}},
        [BASE] = {"/base", HSLAB_RAW(strlen(base)), 1, {1}},
    };

    if (hslab_output_begin(out, HSLAB_TABLE, "pairs", err))
        return HSLAB_FAILED;
    for (size_t d = 0; d < HSLAB_LENGTH(datasets); d++) {
        if (hslab_skeleton_dataset(out->skeleton, datasets[d].path, datasets[d].type,
                                   datasets[d].rank, datasets[d].shape, err))
            return HSLAB_FAILED;
    }
    return declare_layout(out->skeleton, &near->layout, err);
}

static enum hslab_status write_rows(struct hslab_skeleton *skeleton, const struct hslab_near *near,
                                    const struct hslab_pair_run *run, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const bool is_narrow =
        hslab_short_row_type(near->search.particles.table).size == sizeof(uint32_t);
    uint32_t *narrow;
    if (HSLAB_BULK(&local, narrow, STEP, err))
        return HSLAB_FAILED;

    for (size_t first = run->places.begin; first < run->places.end; first += STEP) {
        const size_t n = hslab_min(run->places.end - first, STEP);
        const size_t *rows = (const size_t *)run->rows.data + (first - run->places.begin);
        const void *values = rows;
        if (is_narrow) {
            for (size_t i = 0; i < n; i++)
                narrow[i] = (uint32_t)rows[i];
            values = narrow;
        }
        if (hslab_skeleton_write(skeleton, ROW, first, n, values, err))
            return HSLAB_FAILED;
        hslab_paged_drop(&run->rows);
    }
    return HSLAB_OK;
}

static enum hslab_status write_points(struct hslab_skeleton *skeleton, struct hslab_near *near,
                                      const struct hslab_pair_run *run, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_centre *centres;
    if (HSLAB_BULK(&local, centres, HSLAB_BATCH, err))
        return HSLAB_FAILED;
    for (size_t first = run->points.begin; first < run->points.end; first += HSLAB_BATCH) {
        const size_t n = hslab_min(run->points.end - first, HSLAB_BATCH);
        const size_t *starts = (const size_t *)run->starts.data + (first - run->points.begin);
        if (hslab_read_centres(&near->search, (struct hslab_range){first, first + n}, centres, err))
            return HSLAB_FAILED;
        if (hslab_skeleton_write(skeleton, CENTRES, first, n, centres, err) ||
            hslab_skeleton_write(skeleton, STARTS, first, n, starts, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* The sink of the added columns, of which only one is stored. */
static enum hslab_status put_radii(void *skeleton, size_t c, size_t first, size_t n,
                                   const void *values, struct hslab_error *err)
{
    if (c != HSLAB_PAIR_RADIUS)
        return HSLAB_OK;
    return hslab_skeleton_write(skeleton, RADIUS, first, n, values, err);
}

/* There is one rank, so nothing has to be agreed. */
static enum hslab_status write_pairs(struct hslab_output *out, void *data, struct hslab_error *err)
{
    const struct hslab_pairs_and_base *pairs = data;
    struct hslab_near *near = pairs->near;
    const char *base;
    if (hslab_manifest_text(out->pool, &base, pairs->base, err) || declare(out, near, base, err))
        return HSLAB_FAILED;
    struct hslab_skeleton *skeleton = out->skeleton;
    if (hslab_skeleton_fill(skeleton, err))
        return HSLAB_FAILED;

    for (size_t r = 0; r < near->pairs.run_count; r++) {
        const struct hslab_pair_run *run = &near->pairs.runs[r];
        if (write_rows(skeleton, near, run, err) || write_points(skeleton, near, run, err))
            return HSLAB_FAILED;
    }
    if (hslab_skeleton_write(skeleton, STARTS, near->layout.point_count, 1, &near->pairs.total,
                             err) ||
        hslab_skeleton_write(skeleton, BASE, 0, 1, base, err))
        return HSLAB_FAILED;
    const struct hslab_sink sink = {.put = put_radii, .context = skeleton};
    return hslab_stream_pairs(&near->search, &near->pairs, 0, sink, err);
}

struct hslab_result hslab_short_pairs_result(struct hslab_pairs_and_base *pairs)
{
    return (struct hslab_result){
        .write = write_pairs, .data = pairs, .content = HSLAB_RESULT_OTHER};
}
