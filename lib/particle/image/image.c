#include "particle/image/image.h"

#include "mesh/splat/splat.h"
#include "par/collective.h"
#include "particle/image/spline.h"
#include "table/points/roles.h"
#include "table/region.h"
#include "table/scan.h"

#define USUAL_SIZE 512 /* pixels along the longer side */

struct particles {
    struct hslab_pool *pool;
    const struct hslab_image_params *params;
    struct hslab_subject subject;
    struct hslab_splat_field *fields;
    size_t field_count;
};

/* The brush's reach(). */
static void reach_of_particle(const void *context, double radius, double *lengths)
{
    (void)context;
    lengths[0] = lengths[1] = radius;
}

/* Take --smooth as a column or a length, and make the spline's table. */
static enum hslab_status start_smoothing(struct particles *particles, const char *smooth,
                                         struct hslab_error *err)
{
    struct hslab_subject *subject = &particles->subject;
    const struct hslab_table *table = subject->table;
    if (!hslab_parse_real(smooth, &subject->size)) {
        if (hslab_table_find_number(table, smooth, &subject->sizes, err))
            return HSLAB_FAILED;
    } else if (hslab_table_has(table, smooth)) {
        return hslab_misuse(err, "%s: --smooth %s could mean its column; name it with --define",
                            table->name, smooth);
    } else if (!(subject->size >= 0 && isfinite(subject->size))) {
        return hslab_misuse(err, "--smooth needs a column or a length, not '%s'", smooth);
    }

    struct hslab_spline *spline;
    if (HSLAB_NEW(particles->pool, spline, 1, err))
        return HSLAB_FAILED;
    hslab_spline_tabulate(spline);
    subject->brush.context = spline;
    return HSLAB_OK;
}

/* A tilted image is cut from the periodic box around --center, or else around the last sphere. */
static enum hslab_status centre_camera(struct hslab_camera *camera, const struct hslab_view *view,
                                       struct hslab_error *err)
{
    if (view->center) {
        if (hslab_parse_coordinates("--center", view->center, camera->origin, camera->dimensions,
                                    false, err))
            return HSLAB_FAILED;
        hslab_camera_centre(camera, camera->origin);
        return HSLAB_OK;
    }
    for (size_t i = 0; i < view->step_count; i++) {
        if (strcmp(view->steps[i].name, "sphere") != 0)
            continue;
        double sphere[4] = {0};
        size_t dimensions;
        if (hslab_parse_sphere(view->steps[i].value, sphere, &dimensions, err))
            return HSLAB_FAILED;
        if (dimensions == 3)
            hslab_camera_centre(camera, sphere);
    }
    return HSLAB_OK;
}

static enum hslab_status aim_camera(struct particles *particles, struct hslab_error *err)
{
    const struct hslab_image_params *params = particles->params;
    const struct hslab_table *table = particles->subject.table;
    struct hslab_camera *camera = &particles->subject.camera;
    camera->sight = params->sight;
    camera->dimensions = particles->subject.positions.dimensions;
    HSLAB_ASSUME(camera->dimensions <= 3);
    for (size_t axis = 0; axis < camera->dimensions; axis++) {
        camera->box_low[axis] = table->box_low[axis];
        camera->period[axis] = table->period[axis];
    }

    if (camera->sight.tilted && camera->dimensions < 3)
        return hslab_fail(err, "%s: has %zu dimensions, and a tilted --axis or --up needs 3",
                          table->name, camera->dimensions);
    const bool centred = camera->sight.is_vector && params->view->center;
    if ((camera->sight.tilted || centred) && centre_camera(camera, params->view, err))
        return HSLAB_FAILED;
    return hslab_camera_aim(camera, params->extent, err);
}

/* Whether to make an image of a column that the user has not named. */
static bool is_usual_field(const struct hslab_subject *subject, const struct hslab_column *column)
{
    const bool is_number = column->type.kind == HSLAB_FLOAT || hslab_is_integer(column->type);
    if (!is_number || column->components != 1)
        return false;
    for (size_t axis = 0; axis < subject->positions.dimensions; axis++)
        if (column->index == subject->positions.axes[axis].index)
            return false;
    if (subject->sizes.name && column->index == subject->sizes.index)
        return false;
    const struct hslab_role_names ids = hslab_role_names(subject->table, HSLAB_ID);
    return ids.count == 0 || strcmp(column->name, ids.items[0]) != 0;
}

static enum hslab_status add_field(struct particles *particles, const struct hslab_column *column,
                                   struct hslab_error *err)
{
    const struct hslab_subject *subject = &particles->subject;
    struct hslab_splat_field *field = &particles->fields[particles->field_count++];
    field->column = *column;
    field->name = column->name ? column->name : "count";
    if (subject->mean) {
        field->meaning = hslab_meaning_same_unit(column->meaning);
        field->meaning.has_missing = true; /* no weight gives NaN */
        return HSLAB_OK;
    }

    /* A sum per area has a unit if both the values and the lengths have. */
    const struct hslab_meaning *length = &subject->positions.axes[0].meaning;
    const size_t sides = hslab_camera_sides(&subject->camera);
    const char *unit = column->name ? column->meaning.unit : "1";
    const double to_cgs = column->name ? column->meaning.to_cgs : 1;
    if (length->to_cgs != 0)
        field->meaning.to_cgs = to_cgs / pow(length->to_cgs, (double)sides);
    if (!unit || !length->unit)
        return HSLAB_OK;
    return HSLAB_FORMAT(particles->pool, field->meaning.unit, err, "%s / (%s)^%zu", unit,
                        length->unit, sides);
}

static enum hslab_status list_fields(struct particles *particles, struct hslab_error *err)
{
    const struct hslab_table *table = particles->subject.table;
    if (HSLAB_NEW(particles->pool, particles->fields, table->chosen_count + 1, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->chosen_count; c++) {
        const struct hslab_column *column = &table->chosen[c];
        if (!particles->params->view->fields && !is_usual_field(&particles->subject, column))
            continue;
        if (hslab_table_need_readable(table, column, err) ||
            hslab_table_need_number(table, column, err) || add_field(particles, column, err))
            return HSLAB_FAILED;
    }
    if (particles->field_count > 0)
        return HSLAB_OK;
    if (particles->subject.mean)
        return hslab_fail(err, "%s: has no field to take the mean of; name one with -f",
                          table->name);
    return add_field(particles, &(struct hslab_column){0}, err);
}

static enum hslab_status start_particles(struct particles *particles, struct hslab_table *table,
                                         struct hslab_error *err)
{
    const struct hslab_image_params *params = particles->params;
    struct hslab_subject *subject = &particles->subject;
    subject->table = table;
    subject->mean = params->mean || params->weight;
    subject->brush = (struct hslab_brush){.reach = reach_of_particle, .paint = hslab_spline_paint};
    if (hslab_positions_find(&subject->positions, table, NULL, 0, err) ||
        hslab_table_need_box(table, err))
        return HSLAB_FAILED;
    if (params->weight && hslab_table_find_number(table, params->weight, &subject->weights, err))
        return HSLAB_FAILED;
    if (params->smooth && start_smoothing(particles, params->smooth, err))
        return HSLAB_FAILED;
    return aim_camera(particles, err) || list_fields(particles, err);
}

enum hslab_status hslab_project_particles(struct hslab_pool *pool, struct hslab_mesh **result,
                                          const struct hslab_world *world,
                                          struct hslab_table *table,
                                          const struct hslab_image_params *params,
                                          struct hslab_error *err)
{
    if (hslab_table_apply_filter(world, table, err))
        return HSLAB_FAILED;
    struct particles *particles;
    enum hslab_status status = HSLAB_NEW(pool, particles, 1, err);
    if (status == HSLAB_OK) {
        particles->pool = pool;
        particles->params = params;
        status = start_particles(particles, table, err);
    }
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    struct hslab_subject *subject = &particles->subject;
    struct hslab_camera *camera = &subject->camera;
    double low[2] = {0};
    double high[2] = {0};
    if (hslab_camera_is_open(camera) && hslab_subject_bounds(world, subject, low, high, err))
        return HSLAB_FAILED;
    if (hslab_camera_close(camera, low, high, err) ||
        hslab_camera_cut(camera, params->size, USUAL_SIZE, err))
        return HSLAB_FAILED; /* on every rank, since they have the same numbers */

    return hslab_splat(pool, result, world, subject, particles->fields, particles->field_count,
                       err);
}
