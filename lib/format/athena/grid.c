/*
 * The file has only leaves. A block's first cell is its logical location times the size of a block,
 * on its own level. An axis with one cell is never refined, and is not among the mesh's dimensions.
 */
#include "format/athena/grid.h"

#include "format/athena/faces.h"
#include "mesh/space/parents.h"
#include "mesh/space/system.h"

struct grid {
    struct hslab_mesh *mesh;
    struct hslab_athena_layout *layout;
    double ranges[3][3]; /* by axis: low, high, and the ratio of the widths of successive cells */
    struct hslab_numbers levels;
    struct hslab_numbers locations;
    struct hslab_numbers faces[3];
};

static enum hslab_status refuse_damage(const struct grid *grid, const char *what,
                                       struct hslab_error *err)
{
    return hslab_fail(err, "%s: its %s is damaged", grid->mesh->name, what);
}

/* Read a root attribute that has a count of cells for each axis. */
static enum hslab_status read_sizes(const struct grid *grid, hid_t id, const char *name,
                                    size_t *sizes, struct hslab_error *err)
{
    double numbers[3];
    if (hslab_h5_numbers(id, "/", name, numbers, 3) != 3)
        return refuse_damage(grid, name, err);
    for (size_t axis = 0; axis < 3; axis++) {
        if (!hslab_is_whole_between(numbers[axis], 1, INT32_MAX))
            return refuse_damage(grid, name, err);
        sizes[axis] = (size_t)numbers[axis];
    }
    return HSLAB_OK;
}

static enum hslab_status read_geometry(struct hslab_mesh *mesh, hid_t id, struct hslab_error *err)
{
    static const struct {
        const char *name;
        enum hslab_geometry geometry;
    } flat[] = {{"cartesian", HSLAB_CARTESIAN},
                {"cylindrical", HSLAB_POLAR},
                {"spherical_polar", HSLAB_SPHERICAL}};
    const char *name;
    if (hslab_h5_text(mesh->pool, &name, id, "/", "Coordinates", mesh->name, err))
        return HSLAB_FAILED;
    if (!name)
        return hslab_fail(err, "%s: does not say what its Coordinates are", mesh->name);
    const size_t i = HSLAB_INDEX_OF(name, flat, HSLAB_LENGTH(flat));
    hslab_mesh_set_geometry(mesh, i < HSLAB_LENGTH(flat) ? flat[i].geometry : HSLAB_RELATIVISTIC);
    return HSLAB_OK;
}

static enum hslab_status start_mesh(struct grid *grid, hid_t id, struct hslab_error *err)
{
    static const char *const range_names[] = {"RootGridX1", "RootGridX2", "RootGridX3"};
    struct hslab_mesh *mesh = grid->mesh;
    size_t cells[3];
    if (read_sizes(grid, id, "RootGridSize", cells, err) ||
        read_sizes(grid, id, "MeshBlockSize", grid->layout->shape, err))
        return HSLAB_FAILED;

    size_t dimensions = 1;
    for (size_t axis = 0; axis < 3; axis++) {
        if (cells[axis] > 1 && grid->layout->shape[axis] == 1)
            return hslab_fail(err,
                              "%s: is an Athena++ slice or sum along x%zu, which hslab does not "
                              "read; give it a whole output",
                              mesh->name, axis + 1);
        if (cells[axis] > 1)
            dimensions = axis + 1;
    }
    const bool x_fastest = true;
    if (hslab_mesh_start(mesh, dimensions, cells, x_fastest, err) || read_geometry(mesh, id, err))
        return HSLAB_FAILED;

    for (size_t axis = 0; axis < 3; axis++) {
        if (hslab_h5_numbers(id, "/", range_names[axis], grid->ranges[axis], 3) != 3)
            return refuse_damage(grid, range_names[axis], err);
        mesh->left[axis] = grid->ranges[axis][0];
        mesh->right[axis] = grid->ranges[axis][1];
    }
    return HSLAB_OK;
}

static enum hslab_status load(struct hslab_pool *pool, struct grid *grid, struct hslab_file *file,
                              struct hslab_error *err)
{
    static const char *const face_paths[] = {"/x1f", "/x2f", "/x3f"};
    if (hslab_load_numbers(pool, &grid->levels, file, "/Levels", HSLAB_ANY, err))
        return HSLAB_FAILED;
    const size_t count = grid->levels.rows;
    grid->layout->count = count;
    if (hslab_load_numbers(pool, &grid->locations, file, "/LogicalLocations", count, err))
        return HSLAB_FAILED;
    if (count == 0 || grid->levels.per_row != 1 || grid->locations.per_row != 3)
        return refuse_damage(grid, "list of blocks", err);

    for (size_t axis = 0; axis < 3; axis++) {
        if (hslab_load_numbers(pool, &grid->faces[axis], file, face_paths[axis], count, err))
            return HSLAB_FAILED;
        if (grid->faces[axis].per_row != grid->layout->shape[axis] + 1)
            return refuse_damage(grid, face_paths[axis] + 1, err);
    }
    return HSLAB_OK;
}

/* No attribute tells of ghost zones, but in a block at the first wall they lie outside the domain.
 */
static size_t count_ghosts(const struct grid *grid)
{
    size_t block = 0;
    while (block + 1 < grid->layout->count && grid->locations.values[3 * block] != 0)
        block++;
    const double *faces = grid->faces[0].values + block * grid->faces[0].per_row;
    size_t ghosts = 0;
    while (ghosts < grid->layout->shape[0] &&
           faces[ghosts] + faces[ghosts + 1] < 2 * grid->mesh->left[0])
        ghosts++;
    return ghosts;
}

static enum hslab_status add_block(const struct grid *grid, size_t b, const int64_t *shape,
                                   struct hslab_error *err)
{
    struct hslab_mesh *mesh = grid->mesh;
    if (!hslab_is_whole_between(grid->levels.values[b], 0, HSLAB_MAX_LEVELS))
        return refuse_damage(grid, "Levels", err);
    struct hslab_block block = {.level = (size_t)grid->levels.values[b]};
    while (mesh->level_count <= block.level) {
        if (hslab_mesh_refine(mesh, 2, err))
            return HSLAB_FAILED;
    }

    for (size_t axis = 0; axis < 3; axis++) {
        const double location = grid->locations.values[3 * b + axis];
        const int64_t across = mesh->levels[block.level].cells[axis] / shape[axis];
        if (!hslab_is_whole_between(location, 0, (double)(across - 1)))
            return refuse_damage(grid, "LogicalLocations", err);
        block.box.low[axis] = (int64_t)location * shape[axis];
        block.box.high[axis] = block.box.low[axis] + shape[axis];
    }
    if (HSLAB_GROW(mesh->pool, mesh->blocks, mesh->block_count, err))
        return HSLAB_FAILED;
    mesh->blocks[mesh->block_count++] = block;
    return HSLAB_OK;
}

static enum hslab_status list_blocks(const struct grid *grid, struct hslab_error *err)
{
    struct hslab_athena_layout *layout = grid->layout;
    layout->ghost_width = count_ghosts(grid);
    int64_t shape[3];
    for (size_t axis = 0; axis < 3; axis++) {
        const size_t ghosts = axis < grid->mesh->dimensions ? layout->ghost_width : 0;
        shape[axis] = (int64_t)layout->shape[axis] - 2 * (int64_t)ghosts;
        if (shape[axis] < 1 || grid->mesh->levels[0].cells[axis] % shape[axis] != 0)
            return refuse_damage(grid, "MeshBlockSize", err);
    }
    for (size_t b = 0; b < layout->count; b++) {
        if (add_block(grid, b, shape, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* The file has no boundary conditions. A phi that goes all the way round must be periodic. */
static enum hslab_status set_axes(const struct grid *grid, struct hslab_error *err)
{
    struct hslab_mesh *mesh = grid->mesh;
    for (size_t axis = mesh->dimensions; axis < 3; axis++) {
        mesh->left[axis] = grid->faces[axis].values[0];
        mesh->right[axis] = grid->faces[axis].values[1];
    }
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        if (hslab_athena_set_faces(mesh, axis, &grid->faces[axis], grid->layout->ghost_width,
                                   grid->ranges[axis][2], err))
            return HSLAB_FAILED;
        mesh->periodic[axis] = hslab_axis_is_whole_turn(mesh, axis);
    }
    const struct hslab_inference inference = {
        .name = "periodic", .value = "only a phi that spans 2 pi", .option = "periodic"};
    return hslab_add_inference(mesh->pool, &mesh->facts, inference, err);
}

enum hslab_status hslab_athena_read_grid(struct hslab_mesh *mesh,
                                         struct hslab_athena_layout *layout,
                                         struct hslab_file *file, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct grid grid = {.mesh = mesh, .layout = layout};
    hid_t id;
    if (hslab_file_hdf5(file, &id, err) || start_mesh(&grid, id, err) ||
        load(&local, &grid, file, err))
        return HSLAB_FAILED;
    return list_blocks(&grid, err) || set_axes(&grid, err) || hslab_mesh_add_parents(mesh, err);
}
