#include "mesh/stencil/stencil.h"

#include "mesh/rows.h"
#include "mesh/copy/covering.h"
#include "par/collective.h"

/* A field, and the last piece of it that was given a halo. */
struct input {
    const char *name;
    size_t field, piece;
    enum hslab_boundary boundary;
    struct hslab_buffer room;
    struct hslab_patch patch;
};

struct stencil {
    struct hslab_ghost_filler halo;
    const struct hslab_stencil_params *params;
    struct input *inputs;
    size_t input_count;
};

/* An added field is a sum of differences. */
struct derivative {
    struct stencil *stencil;
    bool second;
    struct term {
        size_t input, axis;
        double sign;
    } terms[3];
    size_t count;
};

static enum hslab_status pad(struct stencil *s, struct input *in, size_t piece,
                             const struct hslab_box *box, struct hslab_error *err)
{
    struct hslab_mesh *mesh = s->halo.mesh;
    const struct hslab_box grown = hslab_box_grow(box, 1, mesh->dimensions);
    if (mesh->ghost_width && s->params->halo.boundary == HSLAB_NATURAL)
        return hslab_mesh_read(mesh, in->field, piece, &in->patch, err);
    if (in->piece == piece)
        return HSLAB_OK;
    if (hslab_reserve(s->halo.pool, &in->room,
                      hslab_saturating_product(hslab_box_volume(&grown), sizeof(double)), err))
        return HSLAB_FAILED;
    in->piece = piece;
    in->patch = hslab_patch_over(in->room.data, &grown, mesh->axes, sizeof(double));
    s->halo.params.boundary = in->boundary;
    return hslab_saves_as_array(mesh)
               ? hslab_fill_patch(&s->halo, in->field, 0, &in->patch, err)
               : hslab_fill_block(&s->halo, in->field, piece, in->patch.data, err);
}

static void add_row(double *restrict out, const double *restrict in, int64_t step, int64_t n,
                    double divisor, bool second)
{
    if (second) {
#pragma omp simd
        for (int64_t i = 0; i < n; i++)
            out[i] += (in[i - step] - 2 * in[i] + in[i + step]) / divisor;
        return;
    }
#pragma omp simd
    for (int64_t i = 0; i < n; i++)
        out[i] += (in[i + step] - in[i - step]) / divisor;
}

static enum hslab_status make(void *context, size_t piece, const struct hslab_patch *patch,
                              struct hslab_error *err)
{
    const struct derivative *d = context;
    const struct hslab_mesh *mesh = d->stencil->halo.mesh;
    const size_t level = hslab_saves_as_array(mesh) ? 0 : mesh->blocks[piece].level;
    memset(patch->data, 0, hslab_box_volume(&patch->box) * sizeof(double));
    for (const struct term *t = d->terms; t < d->terms + d->count; t++) {
        struct input *in = &d->stencil->inputs[t->input];
        const double width = hslab_mesh_width(mesh, level, t->axis);
        int64_t cell[3] = {patch->box.low[0], patch->box.low[1], patch->box.low[2]};
        if (pad(d->stencil, in, piece, &patch->box, err))
            return HSLAB_FAILED;
        do
            add_row((double *)hslab_patch_at(patch, cell),
                    (const double *)hslab_patch_at(&in->patch, cell),
                    in->patch.stride[t->axis] / (int64_t)sizeof(double),
                    (int64_t)hslab_box_extent(&patch->box, mesh->axes[2]),
                    t->sign * width * (d->second ? width : 2), d->second);
        while (hslab_next_row(cell, &patch->box, mesh->axes));
    }
    return HSLAB_OK;
}

/* Append the fields of a list, which must number components if that is not 0. */
static enum hslab_status add_inputs(struct stencil *s, const char *option, const char *list,
                                    size_t components, bool second, struct hslab_range *added,
                                    struct hslab_error *err)
{
    struct hslab_mesh *mesh = s->halo.mesh;
    struct hslab_names names = {0};
    enum hslab_boundary boundary = s->params->halo.boundary;
    if (boundary == HSLAB_NATURAL && !second)
        boundary = HSLAB_NATURAL_SLOPE;
    if (list && hslab_names_split(mesh->pool, &names, list, ',', err))
        return HSLAB_FAILED;
    if (list && components && names.count != components)
        return hslab_fail(err, "%s: has %zu dimensions, but %s %s has %zu fields", mesh->name,
                          components, option, list, names.count);
    *added = (struct hslab_range){s->input_count, s->input_count + names.count};
    for (size_t i = 0; i < names.count; i++) {
        if (HSLAB_GROW(mesh->pool, s->inputs, s->input_count, err))
            return HSLAB_FAILED;
        struct input *in = &s->inputs[s->input_count++];
        *in = (struct input){names.items[i], .piece = SIZE_MAX, .boundary = boundary};
        if (hslab_mesh_real_field(mesh, in->name, &in->field, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status add(struct stencil *s, const char *stem, const char *ending,
                             struct derivative derivative, struct hslab_error *err)
{
    struct hslab_mesh *mesh = s->halo.mesh;
    struct hslab_field field = {.type = HSLAB_F64, .make = make};
    struct derivative *kept;
    if (HSLAB_NEW(mesh->pool, kept, 1, err) ||
        HSLAB_FORMAT(mesh->pool, field.name, err, "%s%s", stem, ending))
        return HSLAB_FAILED;
    *kept = derivative;
    kept->stencil = s;
    field.context = kept;
    HSLAB_ASSUME(s->inputs);
    for (size_t t = 0; t < kept->count; t++)
        field.origin.masked |= mesh->fields[s->inputs[kept->terms[t].input].field].origin.masked;
    return hslab_mesh_add_made(mesh, s->params->prefix, field, err);
}

static enum hslab_status add_scalars(struct stencil *s, struct hslab_error *err)
{
    static const char *const endings[] = {"_dx", "_dy", "_dz"};
    const size_t d = s->halo.mesh->dimensions;
    struct hslab_range firsts, seconds;
    HSLAB_ASSUME(d <= 3);
    if (add_inputs(s, "--gradient", s->params->gradient, 0, false, &firsts, err) ||
        add_inputs(s, "--laplacian", s->params->laplacian, 0, true, &seconds, err))
        return HSLAB_FAILED;
    for (size_t i = firsts.begin; i < firsts.end; i++)
        for (size_t axis = 0; axis < d; axis++)
            if (add(s, s->inputs[i].name, endings[axis],
                    (struct derivative){.terms = {{i, axis, 1}}, .count = 1}, err))
                return HSLAB_FAILED;
    for (size_t i = seconds.begin; i < seconds.end; i++)
        if (add(s, s->inputs[i].name, "_laplacian",
                (struct derivative){
                    .second = true, .terms = {{i, 0, 1}, {i, 1, 1}, {i, 2, 1}}, .count = d},
                err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static enum hslab_status add_vectors(struct stencil *s, struct hslab_error *err)
{
    static const char *const endings[] = {"_x", "_y", "_z"};
    const struct hslab_mesh *mesh = s->halo.mesh;
    const size_t d = mesh->dimensions;
    struct hslab_range u, v;
    if (add_inputs(s, "--divergence", s->params->divergence, d, false, &u, err) ||
        add_inputs(s, "--curl", s->params->curl, d, false, &v, err) ||
        (s->params->divergence &&
         add(s, "divergence", "",
             (struct derivative){
                 .terms = {{u.begin, 0, 1}, {u.begin + 1, 1, 1}, {u.begin + 2, 2, 1}}, .count = d},
             err)))
        return HSLAB_FAILED;
    if (s->params->curl && d == 1)
        return hslab_fail(err, "%s: has one dimension, and so no curl", mesh->name);
    for (size_t axis = d == 3 ? 0 : 2; s->params->curl && axis < 3; axis++) {
        const size_t next = (axis + 1) % 3, last = (axis + 2) % 3;
        if (add(s, "curl", endings[axis],
                (struct derivative){
                    .terms = {{v.begin + last, next, 1}, {v.begin + next, last, -1}}, .count = 2},
                err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_stencil(struct hslab_output *out, struct hslab_mesh *mesh,
                                const struct hslab_stencil_params *params, size_t memory,
                                struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct stencil s = {{&local, mesh, params->halo}, params};
    const bool stored = mesh->ghost_width && params->halo.boundary == HSLAB_NATURAL;
    s.halo.params.width = 1;
    mesh->table->chosen_count = params->bare ? 0 : mesh->table->chosen_count;
    return hslab_agree(out->world,
                       (!stored && hslab_mesh_need_whole(mesh, "derivatives need", err)) ||
                           hslab_mesh_choose(mesh, err) || add_scalars(&s, err) ||
                           add_vectors(&s, err),
                       err) ||
           hslab_mesh_save_chosen(out, mesh, 0, memory, err);
}
