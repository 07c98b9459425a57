#include "mesh/sample/sample.h"

#include "base/inline.h"
#include "mesh/ghost/interpolate.h"
#include "mesh/select/selection.h"
#include "mesh/space/system.h"

#define MOST_CORNERS 8
#define TIE 1e-9 /* of a cell: a point this near its centre is as near one face as the other */

static bool is_stretched(const struct hslab_mesh *mesh)
{
    return (hslab_mesh_traits(mesh) & HSLAB_STRETCHED) != 0;
}

/* What place_in_array() needs to know of a 3-d array, by axis. */
struct array_geometry {
    double cells_per_length[3];
    double blocks_per_cell[3];
    size_t block_counts[3];
    double safe_offset[3]; /* within so many cells of a centre, rounding cannot reach a face */
};

static struct array_geometry measure_array(const struct hslab_mesh *mesh)
{
    struct array_geometry array;
    for (size_t axis = 0; axis < 3; axis++) {
        const int64_t cells = mesh->levels[0].cells[axis];
        const double left = mesh->left[axis];
        const double right = mesh->right[axis];
        const double per_length = (double)cells / (right - left);
        array.cells_per_length[axis] = per_length;
        array.blocks_per_cell[axis] = 1 / (double)mesh->tile[axis];
        array.block_counts[axis] = hslab_ceil_div((size_t)cells, (size_t)mesh->tile[axis]);
        array.safe_offset[axis] = 0.5 - 8 * DBL_EPSILON * (fabs(left) + fabs(right)) * per_length;
    }
    return array;
}

/*
 * A faster place_point() for a point well inside a cell of a 3-d array, where no rule about faces
 * or walls applies. For any other point it returns false, and leaves the point as it is.
 */
INLINE bool place_in_array(const struct hslab_mesh *mesh, const struct array_geometry *array,
                           double *point, size_t *block)
{
    double place[3];
    size_t number = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        place[axis] = (point[axis] - mesh->left[axis]) * array->cells_per_length[axis];
        const bool in_domain = place[axis] > 0 && place[axis] < (double)mesh->levels[0].cells[axis];
        if (!in_domain)
            return false;
        const double cell = (double)(int64_t)place[axis];
        const bool well_inside = fabs(place[axis] - cell - 0.5) < array->safe_offset[axis];
        if (!well_inside)
            return false;
        const int64_t block_along = (int64_t)((cell + 0.5) * array->blocks_per_cell[axis]);
        number = number * array->block_counts[axis] + (size_t)block_along;
    }
    memcpy(point, place, sizeof place);
    *block = number;
    return true;
}

/* Turn a position into a place, and return the finest block there, or else mesh->block_count. */
static size_t place_point(const struct hslab_mesh *mesh, double *point)
{
    int64_t cell[3] = {0};
    for (size_t axis = 0; axis < mesh->dimensions; axis++)
        if (!hslab_mesh_wrap(mesh, axis, &point[axis], &cell[axis]))
            return mesh->block_count;
    return hslab_mesh_block_at(mesh, cell);
}

void hslab_mesh_place(const struct hslab_mesh *mesh, double *points, size_t n, uint32_t *blocks)
{
    /* Measuring the array does not pay for a single point. */
    const bool fast = n > 1 && mesh->tile[0] != 0 && mesh->dimensions == 3 && !is_stretched(mesh);
    struct array_geometry array = {0};
    if (fast)
        array = measure_array(mesh);

    for (size_t i = 0; i < n; i++) {
        double *point = points + i * mesh->dimensions;
        size_t block;
        const bool placed = fast && place_in_array(mesh, &array, point, &block);
        if (!placed)
            block = place_point(mesh, point);
        if (block < mesh->block_count && mesh->selection->chunk_of[block] == HSLAB_NO_CHUNK)
            block = mesh->block_count;
        blocks[i] = (uint32_t)block;
    }
}

enum hslab_status hslab_lookup_open(struct hslab_lookup *lookup, struct hslab_ghost_filler *filler,
                                    size_t field, size_t block, enum hslab_sampling sampling,
                                    struct hslab_pool *pool, struct hslab_buffer *room,
                                    struct hslab_error *err)
{
    struct hslab_mesh *mesh = filler->mesh;
    const bool is_mask = mesh->fields[field].tests != 0;
    *lookup = (struct hslab_lookup){
        .type = mesh->fields[field].type,
        .box = &mesh->blocks[block].box,
        .dimensions = mesh->dimensions,
        .linear = sampling == HSLAB_SAMPLE_LINEAR && !is_mask,
        .stretched = is_stretched(mesh) ? mesh : NULL,
        .field = &mesh->fields[field],
        .level = mesh->blocks[block].level,
    };
    for (size_t axis = 0; axis < 3; axis++) {
        lookup->scales[axis] =
            hslab_mesh_scale_along(mesh, lookup->level, mesh->level_count - 1, axis);
        lookup->offsets[axis] = hslab_field_is_on_faces(lookup->field, axis) ? 0 : 0.5;
    }

    /* The nearest face may be a neighbour's, but a part of a mesh has to do without those. */
    const bool has_neighbours = !mesh->partial || mesh->ghost_width > 0;
    const bool reaches_faces = lookup->field->lower_faces != 0 && has_neighbours;
    const size_t ghost_width = lookup->linear || reaches_faces ? 1 : 0;
    const struct hslab_box box = hslab_box_grow(lookup->box, ghost_width, mesh->dimensions);
    const size_t size = lookup->type.size;

    if (ghost_width > mesh->ghost_width || lookup->field->lacks_ghosts) {
        filler->params = (struct hslab_ghost_params){
            .width = ghost_width,
            .interpolation = HSLAB_LINEAR,
            .boundary = HSLAB_NATURAL,
        };
        return hslab_patch_reserve(pool, &lookup->patch, room, &box, mesh->axes, size, err) ||
               hslab_fill_block(filler, field, block, lookup->patch.data, err);
    }

    struct hslab_patch stored;
    if (hslab_mesh_read(mesh, field, block, &stored, err))
        return HSLAB_FAILED;
    if (stored.mapped) {
        lookup->patch = stored;
        return HSLAB_OK;
    }

    /* The mesh's cache may drop these values when another block is read. */
    if (hslab_patch_reserve(pool, &lookup->patch, room, &box, mesh->axes, size, err))
        return HSLAB_FAILED;
    hslab_patch_copy(&lookup->patch, &stored, &box, mesh->axes);
    return HSLAB_OK;
}

INLINE double load_double(const char *value, struct hslab_type type)
{
    if (type.kind == HSLAB_FLOAT)
        return type.size == sizeof(float) ? *(const float *)value : *(const double *)value;
    const uint64_t bits = hslab_load_integer(type, value);
    return type.kind == HSLAB_INT ? (double)(int64_t)bits : (double)bits;
}

static const char *nearest_value(const struct hslab_lookup *lookup, const double *place)
{
    int64_t cell[3] = {0};
    HSLAB_ASSUME(lookup->dimensions <= 3);
    for (size_t axis = 0; axis < lookup->dimensions; axis++) {
        cell[axis] = (int64_t)place[axis] / lookup->scales[axis];
        if (cell[axis] == lookup->box->high[axis])
            cell[axis]--; /* the upper wall belongs to the last cell */
        if (lookup->offsets[axis] != 0 || cell[axis] + 1 == lookup->patch.box.high[axis])
            continue;
        if (place[axis] / (double)lookup->scales[axis] - (double)cell[axis] > 0.5 + TIE)
            cell[axis]++; /* its upper face is the nearer */
    }
    return hslab_patch_at(&lookup->patch, cell);
}

void hslab_lookup_integers(const struct hslab_lookup *lookup, const double *places, size_t n,
                           double *out, size_t stride)
{
    for (size_t i = 0; i < n; i++) {
        const char *value = nearest_value(lookup, places + i * lookup->dimensions);
        const uint64_t bits = hslab_load_integer(lookup->type, value);
        memcpy(&out[i * stride], &bits, sizeof bits);
    }
}

/* Load the cube of cells whose lowest corner is at lowest, numbered as in hslab_multilinear(). */
INLINE void load_corners(double *corners, const char *lowest, const int64_t *stride,
                         struct hslab_type type, size_t dimensions)
{
#pragma GCC unroll 8
    for (int64_t k = 0; k < (1 << dimensions); k++) {
        const int64_t x = k & 1;
        const int64_t y = (k >> 1) & 1;
        const int64_t z = k >> 2;
        corners[k] = load_double(lowest + x * stride[0] + y * stride[1] + z * stride[2], type);
    }
}

/* Interpolate along the last axis of a cube of 2 * half corners, leaving the first half. */
INLINE void blend_halves(double *corners, size_t half, double fraction)
{
#pragma GCC unroll 4
    for (size_t k = 0; k < half; k++)
        corners[k] += fraction * (corners[k + half] - corners[k]);
}

/* The coordinate of a place along an uneven axis; the inverse of hslab_mesh_in_cells(). */
static double coordinate_of(const struct hslab_mesh *mesh, size_t axis, double place)
{
    const size_t finest = mesh->level_count - 1;
    const int64_t cell = (int64_t)place;
    const double from_centre = 2 * (place - (double)cell) - 1;
    const double face = hslab_mesh_face(mesh, finest, axis, from_centre < 0 ? cell : cell + 1);
    return hslab_lerp(hslab_mesh_centre(mesh, finest, axis, cell), face, fabs(from_centre));
}

/* Along uneven axes, replace the fractions of the way between values by those of the distance. */
static void stretch_fractions(const struct hslab_lookup *lookup, const double *place,
                              const int64_t *below, double *fractions)
{
    const struct hslab_mesh *mesh = lookup->stretched;
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        if (!hslab_axis_is_uneven(&mesh->axis[axis]))
            continue;
        const struct hslab_field *field = lookup->field;
        const double low = hslab_value_coordinate(mesh, field, lookup->level, axis, below[axis]);
        const double high =
            hslab_value_coordinate(mesh, field, lookup->level, axis, below[axis] + 1);
        fractions[axis] = (coordinate_of(mesh, axis, place[axis]) - low) / (high - low);
    }
}

/* The last three arguments are the lookup's. Where they are constants, the loops are unrolled. */
INLINE double sample_linear(const struct hslab_lookup *lookup, const double *place,
                            struct hslab_type type, size_t dimensions, bool stretched)
{
    int64_t below[3] = {0}; /* the last cell whose value sits at or below the place */
    double fractions[3] = {0};
    HSLAB_ASSUME(dimensions <= 3);
#pragma GCC unroll 3
    for (size_t axis = 0; axis < dimensions; axis++) {
        const int64_t scale = lookup->scales[axis];
        const double cells = scale == 1 ? place[axis] : place[axis] / (double)scale;
        const double values = cells - lookup->offsets[axis];
        below[axis] = (int64_t)(values + 1) - 1; /* a fast floor(), since values > -1 */
        if (below[axis] == lookup->box->high[axis])
            below[axis]--; /* neither rounding nor the upper wall may lead beyond the ghost cells */
        fractions[axis] = values - (double)below[axis];
    }
    if (stretched)
        stretch_fractions(lookup, place, below, fractions);
    const char *lowest = hslab_patch_at(&lookup->patch, below);

    double corners[MOST_CORNERS] = {0};
    load_corners(corners, lowest, lookup->patch.stride, type, dimensions);
    if (dimensions > 2)
        blend_halves(corners, 4, fractions[2]);
    if (dimensions > 1)
        blend_halves(corners, 2, fractions[1]);
    blend_halves(corners, 1, fractions[0]);
    if (isfinite(corners[0]))
        return corners[0];

    /* Try again, more slowly, so that a NaN or an infinity with no weight does not count. */
    double again[MOST_CORNERS] = {0};
    load_corners(again, lowest, lookup->patch.stride, type, dimensions);
    return hslab_multilinear(again, fractions, dimensions);
}

void hslab_lookup_sample(const struct hslab_lookup *lookup, const double *places, size_t n,
                         double *out, size_t stride)
{
    const struct hslab_lookup copy = *lookup; /* which stores to out cannot change */
    const size_t dimensions = copy.dimensions;
    const bool stretched = copy.stretched != NULL;
    const bool floats_in_3d = dimensions == 3 && copy.type.kind == HSLAB_FLOAT && !stretched;

    /* The two commonest linear cases are compiled with constant types and dimensions. */
    if (!copy.linear) {
        for (size_t i = 0; i < n; i++)
            out[i * stride] = load_double(nearest_value(&copy, places + i * dimensions), copy.type);
    } else if (floats_in_3d && copy.type.size == sizeof(double)) {
        for (size_t i = 0; i < n; i++)
            out[i * stride] = sample_linear(&copy, places + i * 3, HSLAB_F64, 3, false);
    } else if (floats_in_3d && copy.type.size == sizeof(float)) {
        for (size_t i = 0; i < n; i++)
            out[i * stride] = sample_linear(&copy, places + i * 3, HSLAB_F32, 3, false);
    } else {
        for (size_t i = 0; i < n; i++)
            out[i * stride] =
                sample_linear(lookup, places + i * dimensions, copy.type, dimensions, stretched);
    }
}
