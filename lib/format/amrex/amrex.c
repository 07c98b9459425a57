/* AMReX plotfiles, named by their Header. Each level has an index, and data files of FABs. */
#include <stdlib.h>

#include "format/format.h"

#define LONGEST_FAB_LINE 512

/* Where a block is stored. The line that starts its FAB is read when it is first needed. */
struct fab {
    size_t file, offset;
    struct hslab_box box;
    struct hslab_dataset values; /* all the fields, one after another */
};

struct reader {
    struct hslab_mesh *mesh;
    struct hslab_manifest *manifest; /* whose dependencies include the data files */
    struct hslab_file **files;       /* by dependency, once needed */
    struct fab *fabs;
    size_t stored;                        /* fields */
    int64_t origins[HSLAB_MAX_LEVELS][3]; /* the index of each level's first cell */
};

struct lines {
    const char *file;
    char *rest, *line;
    size_t number;
};

static enum hslab_status damaged(const struct lines *lines, const char *wanted,
                                 struct hslab_error *err)
{
    return hslab_fail(err, "%s: line %zu: expected %s", lines->file, lines->number, wanted);
}

/* Take the next line that is not blank. At the end, that is "". */
static char *next_line(struct lines *lines)
{
    for (lines->line = ""; lines->rest && !*lines->line; lines->number++)
        lines->line = hslab_trim(strsep(&lines->rest, "\n"));
    return lines->line;
}

/* Read n numbers from *text on, skipping brackets and commas. */
static bool scan_reals(char **text, double *values, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        char *start = *text + strspn(*text, "(), \t");
        values[i] = strtod(start, text);
        if (*text == start || !isfinite(values[i]))
            return false;
    }
    return true;
}

static bool scan_integers(char **text, int64_t *values, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        double value;
        if (!scan_reals(text, &value, 1) || value != rint(value) || fabs(value) > 0x1p52)
            return false;
        values[i] = (int64_t)value;
    }
    return true;
}

/* Boxes are written as their first and last cells, then a 0 for each axis if those are cells. */
static bool scan_box(char **text, struct hslab_box *box, size_t dimensions, const int64_t *origin)
{
    int64_t nodal[3] = {0};
    *box = (struct hslab_box){0};
    if (!scan_integers(text, box->low, dimensions) || !scan_integers(text, box->high, dimensions) ||
        !scan_integers(text, nodal, dimensions))
        return false;
    for (size_t axis = 0; axis < 3; axis++) {
        box->low[axis] -= origin[axis];
        box->high[axis] += 1 - origin[axis];
    }
    return !nodal[0] && !nodal[1] && !nodal[2] && hslab_box_volume(box);
}

/* Read the number that starts the next line. */
static enum hslab_status next_count(struct lines *lines, const char *wanted, size_t *count,
                                    struct hslab_error *err)
{
    int64_t value;
    next_line(lines);
    if (!scan_integers(&lines->line, &value, 1) || value < 0)
        return damaged(lines, wanted, err);
    *count = (size_t)value;
    return HSLAB_OK;
}

static void skip_lines(struct lines *lines, size_t count)
{
    while (count-- && lines->rest)
        next_line(lines);
}

/* A FAB's line has the layout of its numbers, the order of their bytes, its box and its fields. */
static enum hslab_status open_fab(struct reader *r, size_t block, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = r->mesh;
    const struct hslab_block *b = &mesh->blocks[block];
    struct fab *fab = &r->fabs[block];
    struct hslab_file *file = r->files[fab->file];
    char line[LONGEST_FAB_LINE] = "", *at = line + strlen("FAB");
    int64_t layout[9], size = 0, order[8] = {0}, fields = 0;
    if (!file && hslab_file_open(mesh->pool, &file, b->file, err))
        return HSLAB_FAILED;
    r->files[fab->file] = file;
    if (fab->offset < file->size)
        memcpy(line, file->data + fab->offset,
               hslab_min(file->size - fab->offset, sizeof line - 1));
    const size_t length = strcspn(line, "\n");
    line[length] = 0;
    if (!hslab_starts_with(line, "FAB") || !scan_integers(&at, layout, 9) ||
        !scan_integers(&at, &size, 1) || (size != 4 && size != 8) || layout[1] != 8 * size ||
        !scan_integers(&at, order, (size_t)size) || labs(order[size - 1] - order[0]) != size - 1 ||
        !scan_box(&at, &fab->box, mesh->dimensions, r->origins[b->level]) ||
        !scan_integers(&at, &fields, 1))
        return hslab_fail(err, "%s: has no FAB of IEEE numbers at byte %zu", file->name,
                          fab->offset);
    const struct hslab_box both = hslab_box_intersect(&fab->box, &b->box);
    if (hslab_box_volume(&both) != hslab_box_volume(&b->box) || (size_t)fields != r->stored ||
        (block && (size_t)size != mesh->fields[0].type.size))
        return hslab_fail(err, "%s: the FAB at byte %zu is not what the headers imply", file->name,
                          fab->offset);
    const size_t start = fab->offset + length + 1;
    const size_t values = hslab_saturating_product(hslab_box_volume(&fab->box), r->stored);
    if (hslab_saturating_sum(start, hslab_saturating_product(values, (size_t)size)) > file->size)
        return hslab_fail(err, "%s: is cut short in the FAB at byte %zu", file->name, fab->offset);
    fab->values = (struct hslab_dataset){file,
                                         "FAB",
                                         {HSLAB_FLOAT, (size_t)size},
                                         1,
                                         {values},
                                         .mapped = file->data + start,
                                         .swapped = order[0] == 1};
    return HSLAB_OK;
}

static enum hslab_status locate(struct hslab_mesh *mesh, size_t field, size_t block,
                                struct hslab_storage *storage, struct hslab_error *err)
{
    struct reader *r = mesh->reader;
    struct fab *fab = &r->fabs[block];
    if (!fab->values.file && open_fab(r, block, err))
        return HSLAB_FAILED;
    *storage =
        (struct hslab_storage){&fab->values, fab->box, true, field * hslab_box_volume(&fab->box)};
    return HSLAB_OK;
}

/* Parse FabOnDisk: FILE OFFSET. This level's files are the dependencies from first on. */
static enum hslab_status place_fab(struct reader *r, struct lines *lines, size_t block,
                                   size_t first, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_names *files = &r->manifest->dependencies;
    char *rest = next_line(lines);
    int64_t offset;
    if (strcmp(strsep(&rest, " "), "FabOnDisk:") != 0 || !rest)
        return damaged(lines, "FabOnDisk", err);
    const char *name = strsep(&rest, " ");
    if (!rest || !scan_integers(&rest, &offset, 1) || offset < 0)
        return damaged(lines, "a file and an offset", err);
    const char *path = hslab_sibling_path(&local, lines->file, name, err);
    if (!path)
        return HSLAB_FAILED;
    size_t file = files->count;
    while (file > first && strcmp(files->items[file - 1], path) != 0)
        file--;
    if (file == first && hslab_names_add(r->mesh->pool, files, path, err))
        return HSLAB_FAILED;
    r->fabs[block].file = file == first ? files->count - 1 : file - 1;
    r->fabs[block].offset = (size_t)offset;
    r->mesh->blocks[block].file = files->items[r->fabs[block].file];
    return HSLAB_OK;
}

static enum hslab_status read_level(struct reader *r, size_t level, const char *name,
                                    size_t expected, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_mesh *mesh = r->mesh;
    struct lines lines = {name};
    struct hslab_file *file;
    size_t version, count;
    if (hslab_file_open(&local, &file, name, err) ||
        hslab_file_text(&local, &lines.rest, file, err) ||
        hslab_names_add(mesh->pool, &r->manifest->dependencies, name, err) ||
        next_count(&lines, "a version", &version, err))
        return HSLAB_FAILED;
    if (version != 1)
        return hslab_fail(err, "%s: has version %zu; hslab reads 1, whose FABs have headers", name,
                          version);
    skip_lines(&lines, 3);
    if (next_count(&lines, "the number of boxes", &count, err) ||
        (count != expected && damaged(&lines, "as many boxes as the Header has", err)))
        return HSLAB_FAILED;
    const size_t first = mesh->block_count, first_file = r->manifest->dependencies.count;
    for (size_t i = 0; i < count; i++) {
        if (HSLAB_GROW(mesh->pool, mesh->blocks, mesh->block_count, err) ||
            HSLAB_GROW(mesh->pool, r->fabs, mesh->block_count, err))
            return HSLAB_FAILED;
        struct hslab_block *block = &mesh->blocks[mesh->block_count++];
        block->level = level;
        next_line(&lines);
        if (!scan_box(&lines.line, &block->box, mesh->dimensions, r->origins[level]))
            return damaged(&lines, "a box of cells", err);
    }
    skip_lines(&lines, 2);
    for (size_t i = 0; i < count; i++)
        if (place_fab(r, &lines, first + i, first_file, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

/* The line of ratios can be blank or too long, so take them from each level's domain. */
static enum hslab_status read_domains(struct reader *r, struct lines *lines, size_t dimensions,
                                      size_t levels, struct hslab_error *err)
{
    struct hslab_mesh *mesh = r->mesh;
    if (*next_line(lines) != '(')
        next_line(lines);
    for (size_t level = 0; level < levels; level++) {
        struct hslab_box box;
        size_t cells[3];
        if (level == HSLAB_MAX_LEVELS || !scan_box(&lines->line, &box, dimensions, (int64_t[3]){0}))
            return damaged(lines, "the box of each level", err);
        for (size_t axis = 0; axis < 3; axis++)
            cells[axis] = hslab_box_extent(&box, axis);
        memcpy(r->origins[level], box.low, sizeof box.low);
        if (level
                ? hslab_mesh_refine(mesh, (int64_t)cells[0] / mesh->levels[level - 1].cells[0], err)
                : hslab_mesh_start(mesh, dimensions, cells, true, err))
            return HSLAB_FAILED;
        if (memcmp(cells, mesh->levels[level].cells, sizeof cells) != 0)
            return damaged(lines, "levels refined by one whole ratio along every axis", err);
    }
    return HSLAB_OK;
}

static enum hslab_status read_geometry(struct reader *r, struct lines *lines,
                                       struct hslab_error *err)
{
    struct hslab_mesh *mesh = r->mesh;
    size_t dimensions, finest, system;
    double ends[2][3];
    if (next_count(lines, "1 to 3 dimensions", &dimensions, err) ||
        ((dimensions < 1 || dimensions > 3) && damaged(lines, "1 to 3 dimensions", err)))
        return HSLAB_FAILED;
    skip_lines(lines, 1); /* the time */
    if (next_count(lines, "the finest level", &finest, err))
        return HSLAB_FAILED;
    for (size_t end = 0; end < 2; end++) {
        next_line(lines);
        if (!scan_reals(&lines->line, ends[end], dimensions))
            return damaged(lines, "a corner of the domain", err);
    }
    if (read_domains(r, lines, dimensions, finest + 1, err))
        return HSLAB_FAILED;
    memcpy(mesh->left, ends[0], dimensions * sizeof(double));
    memcpy(mesh->right, ends[1], dimensions * sizeof(double));
    skip_lines(lines, 1 + mesh->level_count); /* steps, and each level's widths */
    if (next_count(lines, "a system of coordinates", &system, err) ||
        (system && damaged(lines, "0, for Cartesian coordinates", err)))
        return HSLAB_FAILED;
    skip_lines(lines, 1);
    return HSLAB_OK;
}

static enum hslab_status read_header(struct hslab_pool *pool, struct reader *r, struct lines *lines,
                                     struct hslab_error *err)
{
    struct hslab_mesh *mesh = r->mesh;
    skip_lines(lines, 1);
    if (next_count(lines, "the number of fields", &r->stored, err) ||
        (!r->stored && damaged(lines, "at least one field", err)))
        return HSLAB_FAILED;
    for (size_t f = 0; f < r->stored; f++)
        if ((!*next_line(lines) && damaged(lines, "the name of a field", err)) ||
            hslab_mesh_add_field(mesh, lines->line, HSLAB_F64, (struct hslab_origin){0}, err))
            return HSLAB_FAILED;
    if (read_geometry(r, lines, err))
        return HSLAB_FAILED;
    for (size_t level = 0; level < mesh->level_count; level++) {
        int64_t numbers[2];
        const char *name;
        next_line(lines);
        if (!scan_integers(&lines->line, numbers, 2) || numbers[0] != (int64_t)level ||
            numbers[1] < 1)
            return damaged(lines, "a level and its number of boxes", err);
        skip_lines(lines, 1 + (size_t)numbers[1] * mesh->dimensions);
        if ((!*next_line(lines) && damaged(lines, "the name of a level's files", err)) ||
            HSLAB_FORMAT(pool, name, err, "%s_H", lines->line) ||
            !(name = hslab_sibling_path(pool, lines->file, name, err)) ||
            read_level(r, level, name, (size_t)numbers[1], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_match recognise(const struct hslab_evidence *evidence)
{
    if (evidence->path || evidence->id >= 0)
        return HSLAB_NO_MATCH;
    if (hslab_file_starts_with(evidence->file, "HyperCLaw-V"))
        return HSLAB_MATCH_SIGNATURE;
    if (strcmp(hslab_base_name(evidence->file->name), "Header") == 0)
        return HSLAB_MATCH_LIKELY;
    return HSLAB_NO_MATCH;
}

static size_t main_file(const char *entry)
{
    return strcmp(entry, "Header") == 0 ? strlen(entry) : 0;
}

static enum hslab_status open_amrex(struct hslab_mesh *mesh, struct hslab_manifest *manifest,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_file *header = manifest->sources[0].file;
    struct lines lines = {header->name};
    struct reader *r;
    if (hslab_sources_single(manifest, err) || HSLAB_NEW(mesh->pool, r, 1, err))
        return HSLAB_FAILED;
    *r = (struct reader){mesh, manifest};
    mesh->reader = r;
    mesh->locate = locate;
    /* Only a FAB tells the precision. */
    if (hslab_file_text(&local, &lines.rest, header, err) || read_header(&local, r, &lines, err) ||
        HSLAB_CHECK_POINTER(r->files = hslab_alloc(mesh->pool, manifest->dependencies.count,
                                                   sizeof(void *), err)) ||
        open_fab(r, 0, err))
        return HSLAB_FAILED;
    for (size_t f = 0; f < mesh->field_count; f++)
        mesh->fields[f].type = r->fabs[0].values.type;
    return HSLAB_OK;
}

const struct hslab_format hslab_amrex_format = {
    .name = "amrex",
    .kind = HSLAB_MESH,
    .recognise = recognise,
    .open_mesh = open_amrex,
    .main_file = main_file,
    .directory_sign = "AMReX Header",
};
