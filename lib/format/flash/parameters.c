/*
 * Parameters are in lists of {name, value} records. The scalars describe this output, and the
 * runtime parameters are those of the input deck. Where both have a name, the scalar counts.
 */
#include "format/flash/parameters.h"

#include <ctype.h>

#include "format/numbers.h"
#include "kernel/kernel.h"
#include "mesh/space/system.h"

/* The parameters that are text, in two lists of the same length. */
struct words {
    struct hslab_names names;
    struct hslab_names values;
};

bool hslab_flash_has(const struct hslab_evidence *evidence, const char *path)
{
    if (evidence->id < 0 || hslab_h5_object_type(evidence->id, path) != H5I_DATASET)
        return false;
    return hslab_h5_object_type(evidence->id, "/simulation parameters") == H5I_BADID;
}

bool hslab_flash_has_mesh(const struct hslab_evidence *evidence)
{
    return hslab_flash_has(evidence, HSLAB_FLASH_FIELD_NAMES) &&
           hslab_flash_has(evidence, HSLAB_FLASH_LEVELS);
}

double hslab_flash_number(const struct hslab_facts *facts, const char *name)
{
    const struct hslab_constant *constant = hslab_find_constant(facts, name);
    return constant ? constant->value : NAN;
}

/* Lower the case of a text, and turn its quotes into blanks. */
static void normalise(char *text)
{
    for (; *text; text++) {
        if (*text == '"' || *text == '\'')
            *text = ' ';
        *text = (char)tolower((unsigned char)*text);
    }
}

static enum hslab_status append_strings(struct hslab_pool *pool, struct hslab_names *names,
                                        struct hslab_dataset *dataset, bool normalised,
                                        struct hslab_error *err)
{
    if (hslab_dataset_measure(dataset, err))
        return HSLAB_FAILED;
    if (dataset->unreadable || dataset->type.kind != HSLAB_STRING)
        return hslab_fail(err, "%s:%s: unexpected type or shape", dataset->file->name,
                          dataset->path);

    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t size = dataset->type.size;
    const void *strings;
    char *text; /* one string, and the NUL that it may lack */
    if (hslab_dataset_load(&local, &strings, dataset, err) ||
        HSLAB_NEW(&local, text, size + 1, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < hslab_dataset_size(dataset, 0); i++) {
        memcpy(text, (const char *)strings + i * size, size);
        if (normalised)
            normalise(text);
        if (hslab_names_add(pool, names, hslab_trim(text), err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_flash_read_names(struct hslab_pool *pool, struct hslab_names *names,
                                         struct hslab_file *file, const char *path,
                                         struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_dataset *dataset;
    return hslab_dataset_open(&local, &dataset, file, path, err) ||
           append_strings(pool, names, dataset, false, err);
}

/* Find the two members of a list of parameters. Both stay NULL if the file has no such list. */
static enum hslab_status open_list(struct hslab_pool *pool, struct hslab_dataset **names,
                                   struct hslab_dataset **values, struct hslab_file *file,
                                   const char *path, struct hslab_error *err)
{
    hid_t id;
    if (hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;
    if (hslab_h5_object_type(id, path) != H5I_DATASET)
        return HSLAB_OK;

    struct hslab_dataset **members;
    size_t count;
    if (hslab_dataset_members(pool, &members, &count, file, path, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(members[i]->member, "name") == 0)
            *names = members[i];
        else if (strcmp(members[i]->member, "value") == 0)
            *values = members[i];
    }
    if (!*names || !*values || (*values)->unreadable || (*names)->rank != 1 || (*values)->rank != 1)
        return hslab_fail(err, "%s:%s is not a list of names and values", file->name, path);
    return HSLAB_OK;
}

static enum hslab_status add_numbers(struct hslab_pool *pool, struct hslab_facts *facts,
                                     struct hslab_dataset *name_member,
                                     struct hslab_dataset *value_member, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_names names = {0};
    const void *stored;
    double *values;
    if (append_strings(&local, &names, name_member, true, err) ||
        hslab_dataset_load(&local, &stored, value_member, err) ||
        HSLAB_NEW(&local, values, names.count, err))
        return HSLAB_FAILED;
    hslab_kernels->widen(values, stored, names.count, value_member->type, false);
    for (size_t i = 0; i < names.count; i++) {
        if (names.items[i][0] != '\0' &&
            hslab_add_constants(pool, facts, names.items[i], &values[i], 1, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Numbers go into facts, which is in pool, and text into words, which is in local. */
static enum hslab_status read_lists(struct hslab_pool *pool, struct hslab_facts *facts,
                                    struct hslab_pool *local, struct words *words,
                                    struct hslab_file *file, struct hslab_error *err)
{
    static const char *const lists[] = {
        "/integer scalars",
        "/real scalars",
        "/logical scalars",
        "/string scalars",
        "/integer runtime parameters",
        "/real runtime parameters",
        "/logical runtime parameters",
        "/string runtime parameters",
    };
    for (size_t i = 0; i < HSLAB_LENGTH(lists); i++) {
        struct hslab_dataset *names = NULL;
        struct hslab_dataset *values = NULL;
        if (open_list(local, &names, &values, file, lists[i], err))
            return HSLAB_FAILED;
        if (!values)
            continue;
        enum hslab_status status;
        if (values->type.kind == HSLAB_STRING)
            status = append_strings(local, &words->names, names, true, err) ||
                     append_strings(local, &words->values, values, true, err);
        else
            status = add_numbers(pool, facts, names, values, err);
        if (status)
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* A parameter that is text, or "". */
static const char *word(const struct words *words, const char *name)
{
    const size_t i = HSLAB_INDEX_OF(name, words->names.items, words->names.count);
    return i < words->values.count ? words->values.items[i] : "";
}

static enum hslab_status describe_domain(struct hslab_flash_run *run, const struct words *words,
                                         const struct hslab_facts *facts, const char *name,
                                         struct hslab_error *err)
{
    static const char *const lows[] = {"xmin", "ymin", "zmin"};
    static const char *const highs[] = {"xmax", "ymax", "zmax"};
    static const char *const walls[] = {"xl_boundary_type", "yl_boundary_type", "zl_boundary_type"};

    const double dimensions = hslab_flash_number(facts, "dimensionality");
    if (!hslab_is_whole_between(dimensions, 1, 3))
        return hslab_fail(err, "%s: its parameters give no dimensionality from 1 to 3", name);
    *run = (struct hslab_flash_run){.dimensions = (size_t)dimensions};

    /* FLASH's names are hslab's. Its cylindrical is (r, z, phi), and its polar (r, phi, z). */
    const char *geometry = word(words, "geometry");
    if (geometry[0] != '\0' && !hslab_geometry_from_name(geometry, &run->geometry))
        return hslab_fail(err, "%s: has the geometry '%s', which hslab does not know", name,
                          geometry);

    for (size_t axis = 0; axis < run->dimensions; axis++) {
        run->left[axis] = hslab_flash_number(facts, lows[axis]);
        run->right[axis] = hslab_flash_number(facts, highs[axis]);
        run->periodic[axis] = strcmp(word(words, walls[axis]), "periodic") == 0;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_flash_read_run(struct hslab_pool *pool, struct hslab_flash_run *run,
                                       struct hslab_facts *facts, struct hslab_file *file,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct words words = {0};
    if (read_lists(pool, facts, &local, &words, file, err))
        return HSLAB_FAILED;
    if (hslab_flash_number(facts, "outputsplitnum") > 1)
        return hslab_fail(
            err, "%s: is one piece of a split FLASH output, which hslab does not read", file->name);

    const double step = hslab_flash_number(facts, "nstep");
    return hslab_add_constants(pool, facts, "step", &step, 1, err) ||
           describe_domain(run, &words, facts, file->name, err);
}
