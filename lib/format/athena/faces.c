/*
 * The ratio of a stretched axis is stored too coarsely to rebuild its faces, and a user's function
 * is not stored at all, so an uneven axis takes the faces themselves.
 *
 * The faces of an even axis jitter by the rounding of float32. A Cartesian mesh ignores that, so
 * that every tool can work on it. A curved one keeps it, unless the cells are so fine that it would
 * matter, and its volumes are then those that Athena++'s own scripts compute from the file.
 */
#include "format/athena/faces.h"

#include <stdlib.h>

#define ROUNDINGS 4      /* by which a face may be off, and still be even */
#define MOST_JITTER 1e-3 /* of the finest cell's width, that a curved mesh keeps */

struct face {
    double place; /* in cells of level 0 */
    double coordinate;
};

/* The faces of one block, along the axis. */
struct stretch {
    double first_place;
    size_t level;
    size_t block;
};

/* In order of level, from the finest, and then of place and of block. */
static int compare_stretches(const void *a, const void *b)
{
    const struct stretch *first = a;
    const struct stretch *second = b;
    if (first->level != second->level)
        return first->level > second->level ? -1 : 1;
    if (first->first_place != second->first_place)
        return first->first_place < second->first_place ? -1 : 1;
    return first->block < second->block ? -1 : 1;
}

/* Blocks may round a face that they share in different ways. The lowest then comes first. */
static int compare_faces(const void *a, const void *b)
{
    const struct face *first = a;
    const struct face *second = b;
    if (first->place != second->place)
        return hslab_compare_doubles(&first->place, &second->place);
    return hslab_compare_doubles(&first->coordinate, &second->coordinate);
}

/* Give one stretch for all the blocks of a level that have the same cells along the axis. */
static size_t list_stretches(struct stretch *stretches, const struct hslab_mesh *mesh, size_t axis)
{
    for (size_t b = 0; b < mesh->block_count; b++) {
        const struct hslab_block *block = &mesh->blocks[b];
        const double place = ldexp((double)block->box.low[axis], -(int)block->level);
        stretches[b] = (struct stretch){.first_place = place, .level = block->level, .block = b};
    }
    qsort(stretches, mesh->block_count, sizeof *stretches, compare_stretches);

    size_t kept = 1;
    for (size_t i = 1; i < mesh->block_count; i++) {
        const struct stretch *last = &stretches[kept - 1];
        if (stretches[i].level != last->level || stretches[i].first_place != last->first_place)
            stretches[kept++] = stretches[i];
    }
    return kept;
}

/* Gather the faces of all the blocks into the tables of an axis, in the mesh's pool. */
static enum hslab_status gather(struct hslab_mesh_axis *tables, const struct hslab_mesh *mesh,
                                size_t axis, const struct hslab_numbers *stored, size_t ghost_width,
                                struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct stretch *stretches;
    if (HSLAB_BULK(&local, stretches, mesh->block_count, err))
        return HSLAB_FAILED;
    const size_t stretch_count = list_stretches(stretches, mesh, axis);

    const size_t per_block = stored->per_row - 2 * ghost_width;
    const size_t count = stretch_count * per_block;
    struct face *faces;
    if (HSLAB_BULK(&local, faces, count, err))
        return HSLAB_FAILED;
    for (size_t s = 0; s < stretch_count; s++) {
        const double *row = stored->values + stretches[s].block * stored->per_row + ghost_width;
        for (size_t i = 0; i < per_block; i++) {
            const double offset = ldexp((double)i, -(int)stretches[s].level);
            faces[s * per_block + i] = (struct face){stretches[s].first_place + offset, row[i]};
        }
    }
    qsort(faces, count, sizeof *faces, compare_faces);

    double *coordinates, *places;
    if (HSLAB_BULK(mesh->pool, coordinates, count, err) ||
        HSLAB_BULK(mesh->pool, places, count, err))
        return HSLAB_FAILED;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && faces[i].place == faces[i - 1].place)
            continue;
        coordinates[kept] = faces[i].coordinate;
        places[kept++] = faces[i].place;
    }
    tables->face_count = kept;
    tables->faces = coordinates;
    tables->places = places;
    return HSLAB_OK;
}

/* How far the faces are from those of even cells, at most. NaN if one of them is. */
static double distance_from_even(const struct hslab_mesh_axis *tables,
                                 const struct hslab_mesh *mesh, size_t axis)
{
    const double width = hslab_mesh_width(mesh, 0, axis);
    double farthest = 0;
    for (size_t i = 0; i < tables->face_count; i++) {
        const double distance =
            fabs(mesh->left[axis] + tables->places[i] * width - tables->faces[i]);
        if (isnan(distance))
            return distance;
        farthest = fmax(farthest, distance);
    }
    return farthest;
}

static bool counts_as_even(const struct hslab_mesh_axis *tables, const struct hslab_mesh *mesh,
                           size_t axis, double resolution, double ratio)
{
    const double distance = distance_from_even(tables, mesh, axis);
    const double largest = fmax(fabs(mesh->left[axis]), fabs(mesh->right[axis]));
    if (distance <= ROUNDINGS * DBL_EPSILON * largest)
        return true;

    /* The domain can be in float32, although the faces are not. */
    const double rounding = ratio == 1 ? FLT_EPSILON : resolution;
    if (!(distance <= ROUNDINGS * rounding * largest))
        return false;
    const double finest_width = hslab_mesh_width(mesh, mesh->level_count - 1, axis);
    if (distance > MOST_JITTER * finest_width)
        return ratio == 1;
    return mesh->geometry == HSLAB_CARTESIAN;
}

enum hslab_status hslab_athena_set_faces(struct hslab_mesh *mesh, size_t axis,
                                         const struct hslab_numbers *stored, size_t ghost_width,
                                         double ratio, struct hslab_error *err)
{
    struct hslab_mesh_axis tables = mesh->axis[axis];
    if (gather(&tables, mesh, axis, stored, ghost_width, err))
        return HSLAB_FAILED;
    if (counts_as_even(&tables, mesh, axis, stored->resolution, ratio))
        return HSLAB_OK;

    if (mesh->level_count == 1 && tables.face_count == (size_t)mesh->levels[0].cells[axis] + 1)
        tables.places = NULL;
    mesh->axis[axis] = tables;
    mesh->left[axis] = tables.faces[0];
    mesh->right[axis] = tables.faces[tables.face_count - 1];
    return HSLAB_OK;
}
