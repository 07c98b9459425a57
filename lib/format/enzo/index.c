#include "format/enzo/index.h"

#include <math.h>
#include <stdlib.h>

#include "base/number.h"

#define PERIODIC_FACE 3

/* Reads lines of the form key = values. */
struct lines {
    const char *file;
    char *rest, *key, *values;
    size_t number;
};

/* A key whose values are numbers. */
struct entry {
    const char *name;
    bool integer;
};

struct numbers {
    double values[3];
    size_t count;
};

/* Those from UNITS on are optional. */
enum {
    RANK,
    CELLS,
    LEFT,
    RIGHT,
    BOUNDARY,
    RATIO,
    UNITS,
    COMOVING = UNITS + HSLAB_UNITS,
    HUBBLE,
    MATTER,
    BOX,
    FIRST_REDSHIFT,
    REDSHIFT,
    PARAMETERS
};
static const struct entry parameter_entries[PARAMETERS] = {
    {"TopGridRank", true},
    {"TopGridDimensions", true},
    {"DomainLeftEdge", false},
    {"DomainRightEdge", false},
    {"LeftFaceBoundaryCondition", true},
    {"RefineBy", true},
    {"LengthUnits", false},
    {"DensityUnits", false},
    {"TimeUnits", false},
    {"ComovingCoordinates", true},
    {"CosmologyHubbleConstantNow", false},
    {"CosmologyOmegaMatterNow", false},
    {"CosmologyComovingBoxSize", false},
    {"CosmologyInitialRedshift", false},
    {"CosmologyCurrentRedshift", false},
};

enum { START, END, LOW, HIGH, PARTICLES, GRID_ENTRIES };
static const struct entry grid_entries[GRID_ENTRIES] = {
    {"GridStartIndex", true}, {"GridEndIndex", true},      {"GridLeftEdge", false},
    {"GridRightEdge", false}, {"NumberOfParticles", true},
};

struct hierarchy {
    struct hslab_mesh *mesh;
    struct hslab_enzo_index *index;
    int64_t ratio;
    size_t announced; /* the grid that the latest pointer leads to, counting from 1 */
    size_t level;     /* and its level */
    size_t line;      /* where the grid being read starts, or 0 */
    struct numbers entries[GRID_ENTRIES];
};

static bool next_line(struct lines *lines)
{
    while (lines->rest) {
        char *line = strsep(&lines->rest, "\n");
        lines->number++;
        lines->key = hslab_trim(strsep(&line, "="));
        lines->values = line ? hslab_trim(line) : NULL;
        if (line)
            return true;
    }
    return false;
}

/*
 * If the line's key is among the entries, parse its numbers. A unit or a comment may follow them.
 */
static enum hslab_status take_numbers(struct lines *lines, const struct entry *entries,
                                      struct numbers *found, size_t count, struct hslab_error *err)
{
    const size_t e = HSLAB_INDEX_OF(lines->key, entries, count);
    if (e == count)
        return HSLAB_OK;
    char *state, *word = strtok_r(lines->values, " \t", &state);
    double value;
    for (found[e].count = 0; found[e].count < 3 && word && hslab_parse_real(word, &value);
         word = strtok_r(NULL, " \t", &state)) {
        if (!isfinite(value) ||
            (entries[e].integer && (value < 0 || value > 0x1p52 || value != floor(value))))
            return hslab_fail(err, "%s: line %zu: %s cannot be %s", lines->file, lines->number,
                              lines->key, word);
        found[e].values[found[e].count++] = value;
    }
    return HSLAB_OK;
}

/* A comoving run's units follow from its cosmology, as proper ones at the output's redshift. */
static void set_units(double *units, const struct numbers *found)
{
    for (size_t u = 0; u < HSLAB_UNITS; u++)
        units[u] = found[UNITS + u].count ? found[UNITS + u].values[0] : 1;
    if (found[COMOVING].values[0] == 0)
        return;
    const double megaparsec = 3.085678e24, critical_density = 1.8788e-29, time = 2.519445e17;
    const double h = found[HUBBLE].values[0], matter = found[MATTER].values[0];
    const double now = 1 + found[REDSHIFT].values[0], first = 1 + found[FIRST_REDSHIFT].values[0];
    units[HSLAB_LENGTH_UNIT] = megaparsec * found[BOX].values[0] / h / now;
    units[HSLAB_DENSITY_UNIT] = critical_density * matter * h * h * now * now * now;
    units[HSLAB_TIME_UNIT] = time / sqrt(matter) / h / pow(first, 1.5);
}

static enum hslab_status read_parameters(struct hierarchy *h, struct lines *lines,
                                         struct hslab_error *err)
{
    struct numbers found[PARAMETERS] = {0};
    size_t cells[3];
    while (next_line(lines))
        if (hslab_starts_with(lines->key, "DataLabel[") && *lines->values
                ? hslab_names_add(h->mesh->pool, &h->index->labels, lines->values, err)
                : take_numbers(lines, parameter_entries, found, PARAMETERS, err))
            return HSLAB_FAILED;
    const size_t dimensions = (size_t)found[RANK].values[0];
    for (size_t e = 0; e < UNITS; e++)
        if (found[e].count < (e == RANK || e == RATIO ? 1 : hslab_min(dimensions, 3)))
            return hslab_fail(err, "%s: %s is missing or incomplete", lines->file,
                              parameter_entries[e].name);
    for (size_t axis = 0; axis < 3; axis++)
        cells[axis] = (size_t)found[CELLS].values[axis];
    if (hslab_mesh_start(h->mesh, dimensions, cells, true, err))
        return HSLAB_FAILED;
    for (size_t axis = 0; axis < dimensions; axis++) {
        h->mesh->left[axis] = found[LEFT].values[axis];
        h->mesh->right[axis] = found[RIGHT].values[axis];
        h->mesh->periodic[axis] = found[BOUNDARY].values[axis] == PERIODIC_FACE;
    }
    set_units(h->mesh->units, found);
    h->ratio = (int64_t)found[RATIO].values[0];
    return HSLAB_OK;
}

/* The cell index of an edge. Edges are printed with few digits, so snap to the parent's cells. */
static double snap(const struct hierarchy *h, size_t level, size_t axis, double edge)
{
    const double index = round((edge - h->mesh->left[axis]) /
                               hslab_mesh_width(h->mesh, level ? level - 1 : 0, axis));
    return level ? index * (double)h->ratio : index;
}

static enum hslab_status finish_grid(struct hierarchy *h, const char *file, struct hslab_error *err)
{
    struct hslab_mesh *mesh = h->mesh;
    if (!h->line)
        return HSLAB_OK;
    struct hslab_block *block = &mesh->blocks[mesh->block_count - 1];
    struct hslab_enzo_grid *grid = &h->index->grids[mesh->block_count - 1];
    grid->particles = (size_t)h->entries[PARTICLES].values[0];
    for (size_t e = 0; e < PARTICLES; e++)
        if (h->entries[e].count < mesh->dimensions)
            return hslab_fail(err, "%s: line %zu: grid %zu has no complete %s", file, h->line,
                              mesh->block_count, grid_entries[e].name);
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        const double low = snap(h, block->level, axis, h->entries[LOW].values[axis]);
        const double high = snap(h, block->level, axis, h->entries[HIGH].values[axis]);
        const double size = h->entries[END].values[axis] - h->entries[START].values[axis] + 1;
        if (!(low >= 0 && high <= (double)mesh->levels[block->level].cells[axis] && size >= 1 &&
              high - low == size))
            return hslab_fail(
                err, "%s: line %zu: the edges of grid %zu do not fit its size and the domain", file,
                h->line, mesh->block_count);
        block->box.low[axis] = (int64_t)low;
        block->box.high[axis] = (int64_t)high;
        grid->ghost_zones[axis] = (size_t)h->entries[START].values[axis];
    }
    h->line = 0;
    return HSLAB_OK;
}

static enum hslab_status start_grid(struct hierarchy *h, const struct lines *lines,
                                    struct hslab_error *err)
{
    struct hslab_mesh *mesh = h->mesh;
    size_t number;
    if (!hslab_parse_count(lines->values, &number) || number != mesh->block_count + 1 ||
        number != h->announced)
        return hslab_fail(err, "%s: line %zu: no pointer leads to a grid '%s' here", lines->file,
                          lines->number, lines->values);
    if ((h->level == mesh->level_count && hslab_mesh_refine(mesh, h->ratio, err)) ||
        HSLAB_GROW(mesh->pool, mesh->blocks, mesh->block_count, err) ||
        HSLAB_GROW(mesh->pool, h->index->grids, mesh->block_count, err))
        return HSLAB_FAILED;
    mesh->blocks[mesh->block_count++] = (struct hslab_block){{.high = {1, 1, 1}}, h->level, ""};
    memset(h->entries, 0, sizeof h->entries);
    h->line = lines->number;
    return HSLAB_OK;
}

/* Enzo writes each grid right after the pointer from its parent or its elder sibling. */
static enum hslab_status follow_pointer(struct hierarchy *h, const struct lines *lines,
                                        struct hslab_error *err)
{
    char *end;
    const size_t from = strtoull(strchr(lines->key, '[') + 1, &end, 10);
    const bool to_child = !strcmp(end, "]->NextGridNextLevel");
    size_t to;
    if ((!to_child && strcmp(end, "]->NextGridThisLevel") != 0) || from < 1 ||
        from > h->mesh->block_count || !hslab_parse_count(lines->values, &to) ||
        (to && to != h->mesh->block_count + 1))
        return hslab_fail(err, "%s: line %zu: a broken pointer", lines->file, lines->number);
    if (to) {
        h->announced = to;
        h->level = h->mesh->blocks[from - 1].level + to_child;
    }
    return HSLAB_OK;
}

static enum hslab_status read_hierarchy(struct hierarchy *h, struct lines *lines,
                                        struct hslab_error *err)
{
    struct hslab_mesh *mesh = h->mesh;
    size_t pointers = 0;
    while (next_line(lines)) {
        enum hslab_status status;
        if (!strcmp(lines->key, "Grid")) {
            status = finish_grid(h, lines->file, err) || start_grid(h, lines, err);
        } else if (hslab_starts_with(lines->key, "Pointer: Grid[")) {
            status = follow_pointer(h, lines, err);
            pointers++;
        } else if (h->line && (!strcmp(lines->key, "BaryonFileName") ||
                               !strcmp(lines->key, "ParticleFileName"))) {
            const char **file = &mesh->blocks[mesh->block_count - 1].file;
            h->index->has_fields |= *lines->key == 'B';
            status = !**file &&
                     HSLAB_FORMAT(mesh->pool, *file, err, "%s", hslab_base_name(lines->values));
        } else {
            status = take_numbers(lines, grid_entries, h->entries, GRID_ENTRIES, err);
        }
        if (status)
            return HSLAB_FAILED;
    }
    /* Each grid has two pointers, and the last of all closes the first grid. */
    if (mesh->block_count != h->announced || pointers != 2 * mesh->block_count)
        return hslab_fail(err, "%s: is cut short at line %zu", lines->file, lines->number);
    return finish_grid(h, lines->file, err);
}

enum hslab_status hslab_enzo_index(struct hslab_mesh *mesh, struct hslab_enzo_index *index,
                                   const struct hslab_file *parameters,
                                   const struct hslab_file *hierarchy, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hierarchy h = {mesh, index, .announced = 1};
    struct lines first = {.file = parameters->name}, second = {.file = hierarchy->name};
    return hslab_file_text(&local, &first.rest, parameters, err) ||
           read_parameters(&h, &first, err) ||
           hslab_file_text(&local, &second.rest, hierarchy, err) ||
           read_hierarchy(&h, &second, err);
}
