/*
 * Neither kind of file labels its lines, so they are known by their order.
 *
 *     Header                                    Level_N/Cell_H
 *
 *     version                                   version
 *     number of fields                          how it was written
 *     each field's name                         number of fields
 *     dimensions                                number of ghost cells
 *     time                                      (number of boxes
 *     finest level                              each box
 *     lower corner of the domain                )
 *     upper corner of the domain                number of FABs
 *     refinement ratios                         for each box, FabOnDisk: FILE OFFSET
 *     the domain as a box on each level
 *     the step of each level
 *     for each level, the widths of its cells
 *     system of coordinates
 *     width of the boundary
 *     for each level:
 *         level, number of boxes, time
 *         step
 *         for each box and axis, its two ends
 *         Level_N/Cell
 */
#include "format/amrex/index.h"

#include "format/amrex/lines.h"
#include "mesh/space/system.h"

#define LEVEL_VERSION 1 /* the version of Cell_H whose FABs start with a line of text */

/* What parsing fills in. */
struct parser {
    struct hslab_mesh *mesh;
    struct hslab_amrex_index *index;
    struct hslab_names *dependencies;
};

/* Append a block to the mesh for each of the next count lines. */
static enum hslab_status read_boxes(struct parser *parser, struct hslab_amrex_lines *lines,
                                    size_t level, size_t count, struct hslab_error *err)
{
    struct hslab_mesh *mesh = parser->mesh;
    struct hslab_amrex_index *index = parser->index;
    for (size_t i = 0; i < count; i++) {
        if (HSLAB_GROW(mesh->pool, mesh->blocks, mesh->block_count, err) ||
            HSLAB_GROW(mesh->pool, index->addresses, mesh->block_count, err))
            return HSLAB_FAILED;
        struct hslab_block *block = &mesh->blocks[mesh->block_count++];
        block->level = level;

        char *text = hslab_amrex_next_line(lines);
        if (!hslab_amrex_scan_box(&text, &block->box, mesh->dimensions, index->origins[level]))
            return hslab_amrex_expected(lines, "a box of cells", err);
    }
    return HSLAB_OK;
}

/*
 * Give a data file's number among the dependencies, adding it if it is new. The files of the level
 * being read are those from first_file on. The latest is the likeliest, so search backwards.
 */
static enum hslab_status number_data_file(struct parser *parser, const char *path,
                                          size_t first_file, size_t *number,
                                          struct hslab_error *err)
{
    struct hslab_names *files = parser->dependencies;
    for (size_t end = files->count; end > first_file; end--) {
        if (strcmp(files->items[end - 1], path) == 0) {
            *number = end - 1;
            return HSLAB_OK;
        }
    }
    *number = files->count;
    return hslab_names_add(parser->mesh->pool, files, path, err);
}

/* Read a block's line "FabOnDisk: FILE OFFSET". */
static enum hslab_status read_address(struct parser *parser, struct hslab_amrex_lines *lines,
                                      size_t block, size_t first_file, struct hslab_error *err)
{
    char *text = hslab_amrex_next_line(lines);
    const char *keyword = strsep(&text, " ");
    if (strcmp(keyword, "FabOnDisk:") != 0 || !text)
        return hslab_amrex_expected(lines, "FabOnDisk", err);

    const char *name = strsep(&text, " ");
    int64_t offset;
    if (!text || !hslab_amrex_scan_integers(&text, &offset, 1) || offset < 0)
        return hslab_amrex_expected(lines, "a file and an offset", err);

    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_amrex_address *address = &parser->index->addresses[block];
    const char *path = hslab_sibling_path(&local, lines->file, name, err);
    if (!path)
        return HSLAB_FAILED;
    if (number_data_file(parser, path, first_file, &address->file, err))
        return HSLAB_FAILED;
    address->offset = (size_t)offset;
    parser->mesh->blocks[block].file = parser->dependencies->items[address->file];
    return HSLAB_OK;
}

/* Read a level's Cell_H, which should list as many boxes as the Header announced. */
static enum hslab_status read_level_index(struct parser *parser, size_t level, const char *path,
                                          size_t announced, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_amrex_lines lines = {.file = path};
    struct hslab_file *file;
    if (hslab_file_open(&local, &file, path, err) ||
        hslab_file_text(&local, &lines.rest, file, err) ||
        hslab_names_add(parser->mesh->pool, parser->dependencies, path, err))
        return HSLAB_FAILED;

    size_t version;
    if (hslab_amrex_next_count(&lines, "a version", &version, err))
        return HSLAB_FAILED;
    if (version != LEVEL_VERSION)
        return hslab_fail(err, "%s: has version %zu; hslab reads 1, whose FABs have headers", path,
                          version);
    hslab_amrex_skip_lines(&lines, 3); /* how it was written, its fields, and its ghost cells */

    size_t count;
    if (hslab_amrex_next_count(&lines, "the number of boxes", &count, err))
        return HSLAB_FAILED;
    if (count != announced)
        return hslab_amrex_expected(&lines, "as many boxes as the Header has", err);
    const size_t first_block = parser->mesh->block_count;
    if (read_boxes(parser, &lines, level, count, err))
        return HSLAB_FAILED;
    hslab_amrex_skip_lines(&lines, 2); /* the closing bracket, and the number of FABs */

    const size_t first_file = parser->dependencies->count;
    for (size_t i = 0; i < count; i++)
        if (read_address(parser, &lines, first_block + i, first_file, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

/* Read the Header's section for one level, and the Cell_H that it names. */
static enum hslab_status read_level(struct parser *parser, struct hslab_amrex_lines *lines,
                                    size_t level, struct hslab_error *err)
{
    char *text = hslab_amrex_next_line(lines);
    int64_t number;
    int64_t box_count;
    const bool scanned = hslab_amrex_scan_integers(&text, &number, 1) &&
                         hslab_amrex_scan_integers(&text, &box_count, 1);
    if (!scanned || number != (int64_t)level || box_count < 1)
        return hslab_amrex_expected(lines, "a level and its number of boxes", err);

    /* Skip the step and the boxes' coordinates. Cell_H has the boxes exactly, in integers. */
    hslab_amrex_skip_lines(lines, 1 + (size_t)box_count * parser->mesh->dimensions);

    const char *prefix = hslab_amrex_next_line(lines);
    if (prefix[0] == '\0')
        return hslab_amrex_expected(lines, "the name of a level's files", err);

    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *name;
    if (HSLAB_FORMAT(&local, name, err, "%s_H", prefix))
        return HSLAB_FAILED;
    const char *path = hslab_sibling_path(&local, lines->file, name, err);
    if (!path)
        return HSLAB_FAILED;
    return read_level_index(parser, level, path, (size_t)box_count, err);
}

static enum hslab_status read_field_names(struct parser *parser, struct hslab_amrex_lines *lines,
                                          struct hslab_error *err)
{
    size_t count;
    if (hslab_amrex_next_count(lines, "the number of fields", &count, err))
        return HSLAB_FAILED;
    if (count == 0)
        return hslab_amrex_expected(lines, "at least one field", err);
    parser->index->field_count = count;

    const struct hslab_meaning unknown = {0};
    for (size_t field = 0; field < count; field++) {
        const char *name = hslab_amrex_next_line(lines);
        if (name[0] == '\0')
            return hslab_amrex_expected(lines, "the name of a field", err);
        if (hslab_mesh_add_field(parser->mesh, name, HSLAB_F64, unknown, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Give the mesh its next level, whose domain has so many cells along each axis. */
static enum hslab_status add_level(struct hslab_mesh *mesh, size_t level, size_t dimensions,
                                   const size_t *cells, struct hslab_error *err)
{
    if (level == 0) {
        const bool x_fastest = true;
        return hslab_mesh_start(mesh, dimensions, cells, x_fastest, err);
    }
    int64_t ratios[3];
    for (size_t axis = 0; axis < 3; axis++)
        ratios[axis] = (int64_t)cells[axis] / mesh->levels[level - 1].cells[axis];
    return hslab_mesh_refine_axes(mesh, ratios, err);
}

/* The line of ratios can be blank or too long, so the ratios come from each level's domain. */
static enum hslab_status read_domains(struct parser *parser, struct hslab_amrex_lines *lines,
                                      size_t dimensions, size_t level_count,
                                      struct hslab_error *err)
{
    static const int64_t no_shift[3] = {0};
    struct hslab_mesh *mesh = parser->mesh;
    char *text = hslab_amrex_next_line(lines);
    if (text[0] != '(')
        text = hslab_amrex_next_line(lines); /* that was the line of ratios */

    for (size_t level = 0; level < level_count; level++) {
        struct hslab_box domain;
        if (level == HSLAB_MAX_LEVELS ||
            !hslab_amrex_scan_box(&text, &domain, dimensions, no_shift))
            return hslab_amrex_expected(lines, "the box of each level", err);

        size_t cells[3];
        for (size_t axis = 0; axis < 3; axis++) {
            cells[axis] = hslab_box_extent(&domain, axis);
            parser->index->origins[level][axis] = domain.low[axis];
        }
        if (add_level(mesh, level, dimensions, cells, err))
            return HSLAB_FAILED;

        for (size_t axis = 0; axis < 3; axis++)
            if ((int64_t)cells[axis] != mesh->levels[level].cells[axis])
                return hslab_amrex_expected(
                    lines, "levels refined by a whole ratio along every axis", err);
    }
    return HSLAB_OK;
}

static enum hslab_status read_corner(struct hslab_amrex_lines *lines, double *corner,
                                     size_t dimensions, struct hslab_error *err)
{
    char *text = hslab_amrex_next_line(lines);
    if (!hslab_amrex_scan_reals(&text, corner, dimensions))
        return hslab_amrex_expected(lines, "a corner of the domain", err);
    return HSLAB_OK;
}

/* Add the number that starts the next line as a constant. Nothing depends on there being one. */
static enum hslab_status read_constant(struct hslab_mesh *mesh, struct hslab_amrex_lines *lines,
                                       const char *name, struct hslab_error *err)
{
    char *text = hslab_amrex_next_line(lines);
    double value;
    if (!hslab_amrex_scan_reals(&text, &value, 1))
        return HSLAB_OK;
    return hslab_add_constants(mesh->pool, &mesh->facts, name, &value, 1, err);
}

/* Read the Header from its dimensions to the width of its boundary. */
static enum hslab_status read_geometry(struct parser *parser, struct hslab_amrex_lines *lines,
                                       struct hslab_error *err)
{
    struct hslab_mesh *mesh = parser->mesh;
    size_t dimensions;
    if (hslab_amrex_next_count(lines, "1 to 3 dimensions", &dimensions, err))
        return HSLAB_FAILED;
    if (dimensions < 1 || dimensions > 3)
        return hslab_amrex_expected(lines, "1 to 3 dimensions", err);
    if (read_constant(mesh, lines, "time", err))
        return HSLAB_FAILED;

    size_t finest;
    if (hslab_amrex_next_count(lines, "the finest level", &finest, err))
        return HSLAB_FAILED;

    /* Starting a mesh gives it a domain of unit cells, so the corners are set afterwards. */
    double left[3];
    double right[3];
    if (read_corner(lines, left, dimensions, err) || read_corner(lines, right, dimensions, err) ||
        read_domains(parser, lines, dimensions, finest + 1, err))
        return HSLAB_FAILED;
    memcpy(mesh->left, left, dimensions * sizeof *left);
    memcpy(mesh->right, right, dimensions * sizeof *right);
    if (read_constant(mesh, lines, "step", err) || /* of level 0 */
        hslab_add_constant(mesh->pool, &mesh->facts, "finest_level", (double)finest, err))
        return HSLAB_FAILED;
    hslab_amrex_skip_lines(lines, mesh->level_count); /* each level's widths */

    size_t coordinates;
    if (hslab_amrex_next_count(lines, "a system of coordinates", &coordinates, err))
        return HSLAB_FAILED;
    static const enum hslab_geometry systems[] = {HSLAB_CARTESIAN, HSLAB_CYLINDRICAL,
                                                  HSLAB_SPHERICAL};
    if (coordinates >= HSLAB_LENGTH(systems))
        return hslab_amrex_expected(lines, "0, 1 or 2, for the system of coordinates", err);
    hslab_mesh_set_geometry(mesh, systems[coordinates]);
    hslab_amrex_skip_lines(lines, 1); /* the width of the boundary */
    return HSLAB_OK;
}

enum hslab_status hslab_amrex_read_index(struct hslab_mesh *mesh, struct hslab_amrex_index *index,
                                         struct hslab_names *dependencies,
                                         const struct hslab_file *header, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct parser parser = {.mesh = mesh, .index = index, .dependencies = dependencies};
    struct hslab_amrex_lines lines = {.file = header->name};
    if (hslab_file_text(&local, &lines.rest, header, err))
        return HSLAB_FAILED;

    hslab_amrex_skip_lines(&lines, 1); /* the version */
    if (read_field_names(&parser, &lines, err) || read_geometry(&parser, &lines, err))
        return HSLAB_FAILED;
    for (size_t level = 0; level < mesh->level_count; level++)
        if (read_level(&parser, &lines, level, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}
