/*
 * The hierarchy lists the grids in order, each as a line "Grid = N" and then its properties. A
 * grid's level is not among them. It follows from the pointer that Enzo writes before the grid,
 * which leads from its parent or from its elder sibling:
 *
 *     Pointer: Grid[1]->NextGridNextLevel = 2
 *     Pointer: Grid[2]->NextGridThisLevel = 3
 *
 * Every grid has one pointer of each kind, and a pointer to 0 leads nowhere.
 */
#include "format/enzo/index.h"

#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "format/enzo/lines.h"
#include "format/enzo/parameters.h"

#define POINTER_PREFIX "Pointer: Grid["
#define POINTERS_PER_GRID 2

enum property {
    START_INDEX, /* of the first and the last cell that are not ghosts */
    END_INDEX,
    LEFT_EDGE,
    RIGHT_EDGE,
    FIRST_OPTIONAL,
    PARTICLES = FIRST_OPTIONAL,
    PROPERTY_COUNT
};

static const struct hslab_enzo_key keys[PROPERTY_COUNT] = {
    [START_INDEX] = {.name = "GridStartIndex", .integer = true},
    [END_INDEX] = {.name = "GridEndIndex", .integer = true},
    [LEFT_EDGE] = {.name = "GridLeftEdge"},
    [RIGHT_EDGE] = {.name = "GridRightEdge"},
    [PARTICLES] = {.name = "NumberOfParticles", .integer = true},
};

/* The state of reading the hierarchy. The current grid is the mesh's last block. */
struct parser {
    struct hslab_mesh *mesh;
    struct hslab_enzo_index *index;
    struct hslab_enzo_lines lines;
    int64_t ratios[3];

    size_t pointer_count;
    size_t next_grid;  /* the grid that the latest pointer leads to, counting from 1 */
    size_t next_level; /* the level of next_grid */

    size_t grid_line; /* the line on which the current grid starts, or 0 if there is none */
    struct hslab_enzo_numbers properties[PROPERTY_COUNT]; /* of the current grid */
    char *types; /* the words of its line PresentParticleTypes, until their counts follow */
};

/*
 * The index on a level of the face at a grid's edge. Edges are printed with few digits, so it is
 * rounded to a face of the parent level, where every grid's edges lie.
 */
static double face_at_edge(const struct parser *parser, size_t level, size_t axis, double edge)
{
    const struct hslab_mesh *mesh = parser->mesh;
    const double offset = edge - mesh->left[axis];
    if (level == 0)
        return round(offset / hslab_mesh_width(mesh, 0, axis));
    return round(offset / hslab_mesh_width(mesh, level - 1, axis)) * (double)parser->ratios[axis];
}

/* Turn the properties of the current grid, if there is one, into its box. */
static enum hslab_status finish_grid(struct parser *parser, struct hslab_error *err)
{
    if (parser->grid_line == 0)
        return HSLAB_OK;

    struct hslab_mesh *mesh = parser->mesh;
    const struct hslab_enzo_numbers *properties = parser->properties;
    const size_t number = mesh->block_count;
    for (size_t k = 0; k < FIRST_OPTIONAL; k++)
        if (properties[k].count < mesh->dimensions)
            return hslab_fail(err, "%s: line %zu: grid %zu has no complete %s", parser->lines.file,
                              parser->grid_line, number, keys[k].name);

    struct hslab_block *block = &mesh->blocks[number - 1];
    struct hslab_enzo_grid *grid = &parser->index->grids[number - 1];
    const size_t level = block->level;
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        const double low = face_at_edge(parser, level, axis, properties[LEFT_EDGE].values[axis]);
        const double high = face_at_edge(parser, level, axis, properties[RIGHT_EDGE].values[axis]);
        const double start = properties[START_INDEX].values[axis];
        const double size = properties[END_INDEX].values[axis] - start + 1;
        const bool in_domain = low >= 0 && high <= (double)mesh->levels[level].cells[axis];
        if (!in_domain || size < 1 || high - low != size)
            return hslab_fail(
                err, "%s: line %zu: the edges of grid %zu do not fit its size and the domain",
                parser->lines.file, parser->grid_line, number);

        block->box.low[axis] = (int64_t)low;
        block->box.high[axis] = (int64_t)high;
        grid->ghost_zones[axis] = (size_t)start;
    }
    grid->particles = (size_t)properties[PARTICLES].values[0];
    parser->grid_line = 0;
    return HSLAB_OK;
}

/* Handle "Grid = N" by appending a block. */
static enum hslab_status start_grid(struct parser *parser, struct hslab_error *err)
{
    struct hslab_mesh *mesh = parser->mesh;
    const struct hslab_enzo_lines *lines = &parser->lines;
    size_t number;
    if (!hslab_parse_count(lines->values, &number) || number != mesh->block_count + 1 ||
        number != parser->next_grid)
        return hslab_fail(err, "%s: line %zu: no pointer leads to a grid '%s' here", lines->file,
                          lines->number, lines->values);

    const bool is_new_level = parser->next_level == mesh->level_count;
    if (is_new_level && hslab_mesh_refine_axes(mesh, parser->ratios, err))
        return HSLAB_FAILED;
    if (HSLAB_GROW(mesh->pool, mesh->blocks, mesh->block_count, err) ||
        HSLAB_GROW(mesh->pool, parser->index->grids, mesh->block_count, err))
        return HSLAB_FAILED;
    mesh->blocks[mesh->block_count++] = (struct hslab_block){
        .box = {.high = {1, 1, 1}},
        .level = parser->next_level,
        .file = "",
    };

    memset(parser->properties, 0, sizeof parser->properties);
    parser->types = NULL;
    parser->grid_line = lines->number;
    return HSLAB_OK;
}

static enum hslab_status read_pointer(struct parser *parser, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = parser->mesh;
    const struct hslab_enzo_lines *lines = &parser->lines;
    char *kind;
    const size_t from = strtoull(lines->key + strlen(POINTER_PREFIX), &kind, 10);
    const bool to_child = strcmp(kind, "]->NextGridNextLevel") == 0;
    const bool to_sibling = strcmp(kind, "]->NextGridThisLevel") == 0;
    const bool from_known_grid = from >= 1 && from <= mesh->block_count;

    size_t to = 0;
    const bool parsed = hslab_parse_count(lines->values, &to);
    const bool to_next_grid_or_none = parsed && (to == 0 || to == mesh->block_count + 1);
    if (!(to_child || to_sibling) || !from_known_grid || !to_next_grid_or_none)
        return hslab_fail(err, "%s: line %zu: a broken pointer", lines->file, lines->number);

    parser->pointer_count++;
    if (to == 0)
        return HSLAB_OK;
    parser->next_grid = to;
    parser->next_level = mesh->blocks[from - 1].level;
    if (to_child)
        parser->next_level++;
    return HSLAB_OK;
}

/* A grid names its data file once for its fields and once for its particles. The first counts. */
static enum hslab_status read_file_name(struct parser *parser, struct hslab_error *err)
{
    struct hslab_mesh *mesh = parser->mesh;
    if (parser->grid_line == 0)
        return HSLAB_OK;
    if (strcmp(parser->lines.key, "BaryonFileName") == 0)
        parser->index->has_fields = true;

    struct hslab_block *block = &mesh->blocks[mesh->block_count - 1];
    if (block->file[0] != '\0')
        return HSLAB_OK;
    return HSLAB_FORMAT(mesh->pool, block->file, err, "%s", hslab_base_name(parser->lines.values));
}

/* Record how many active particles of a type the current grid has. */
static enum hslab_status add_active(struct parser *parser, const char *type, size_t count,
                                    struct hslab_error *err)
{
    struct hslab_pool *pool = parser->mesh->pool;
    struct hslab_names *known = &parser->index->active;
    const size_t number = HSLAB_INDEX_OF(type, known->items, known->count);
    if (number == known->count) {
        const char *name;
        if (HSLAB_FORMAT(pool, name, err, "%s", type) || hslab_names_add(pool, known, name, err))
            return HSLAB_FAILED;
    }

    struct hslab_enzo_grid *grid = &parser->index->grids[parser->mesh->block_count - 1];
    for (; grid->active_types <= number; grid->active_types++)
        if (HSLAB_GROW(pool, grid->active, grid->active_types, err))
            return HSLAB_FAILED;
    grid->active[number] = count;
    return HSLAB_OK;
}

/* ParticleTypeCounts has a number for each present type. DarkMatter means the ordinary particles.
 */
static enum hslab_status read_type_counts(struct parser *parser, struct hslab_error *err)
{
    const struct hslab_enzo_lines *lines = &parser->lines;
    if (parser->grid_line == 0 || !parser->types)
        return HSLAB_OK;
    char *types_state, *counts_state;
    const char *type = strtok_r(parser->types, " \t", &types_state);
    const char *word = strtok_r(lines->values, " \t", &counts_state);
    parser->types = NULL;
    while (type) {
        size_t count;
        if (!word || !hslab_parse_count(word, &count))
            return hslab_fail(err, "%s: line %zu: no count of the particles of type %s",
                              lines->file, lines->number, type);
        if (count > 0 && strcmp(type, "DarkMatter") != 0 && add_active(parser, type, count, err))
            return HSLAB_FAILED;
        type = strtok_r(NULL, " \t", &types_state);
        word = strtok_r(NULL, " \t", &counts_state);
    }
    return HSLAB_OK;
}

/* Have info show the tables of active particles. */
static enum hslab_status note_active(struct hslab_mesh *mesh, const struct hslab_enzo_index *index,
                                     struct hslab_error *err)
{
    for (size_t type = 0; type < index->active.count; type++) {
        struct hslab_inference table = {.name = "table of active particles"};
        if (HSLAB_FORMAT(mesh->pool, table.value, err, "/%s", index->active.items[type]) ||
            hslab_add_inference(mesh->pool, &mesh->facts, table, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status read_line(struct parser *parser, struct hslab_error *err)
{
    const char *key = parser->lines.key;
    if (strcmp(key, "Grid") == 0)
        return finish_grid(parser, err) || start_grid(parser, err);
    if (hslab_starts_with(key, POINTER_PREFIX))
        return read_pointer(parser, err);
    if (strcmp(key, "BaryonFileName") == 0 || strcmp(key, "ParticleFileName") == 0)
        return read_file_name(parser, err);
    if (strcmp(key, "PresentParticleTypes") == 0)
        parser->types = parser->lines.values;
    if (strcmp(key, "ParticleTypeCounts") == 0)
        return read_type_counts(parser, err);
    return hslab_enzo_parse_numbers(&parser->lines, keys, parser->properties, PROPERTY_COUNT, err);
}

enum hslab_status hslab_enzo_read_index(struct hslab_mesh *mesh, struct hslab_enzo_index *index,
                                        const struct hslab_file *parameters,
                                        const struct hslab_file *hierarchy, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct parser parser = {
        .mesh = mesh,
        .index = index,
        .lines = {.file = hierarchy->name},
        .next_grid = 1, /* no pointer leads to the first grid */
    };
    if (hslab_enzo_read_parameters(mesh, parser.ratios, &index->labels, parameters, err) ||
        hslab_file_text(&local, &parser.lines.rest, hierarchy, err))
        return HSLAB_FAILED;

    while (hslab_enzo_next_line(&parser.lines))
        if (read_line(&parser, err))
            return HSLAB_FAILED;

    /* The file ends with a pointer, so one that was cut anywhere has too few. */
    if (mesh->block_count != parser.next_grid ||
        parser.pointer_count != POINTERS_PER_GRID * mesh->block_count)
        return hslab_fail(err, "%s: is cut short at line %zu", hierarchy->name,
                          parser.lines.number);
    return finish_grid(&parser, err) || note_active(mesh, index, err);
}
