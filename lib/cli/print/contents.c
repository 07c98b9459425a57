#include "cli/print/contents.h"

#include <stdio.h>

#include "cli/print/schema.h"
#include "format/operands.h"

struct listing {
    struct hslab_pool *pool;
    struct hslab_file *file;
    const char *group;        /* that is being listed */
    struct hslab_names paths; /* of all its objects, each group before its members */
    struct hslab_error *err;

    const char *last_table;           /* the path of the last group that was a table, or NULL */
    const struct hslab_table *sample; /* the first table with constants or a box, or NULL */
};

bool hslab_has_contents(const struct hslab_manifest *manifest)
{
    if (manifest->source_count != 1 || !hslab_view_is_empty(&manifest->view))
        return false;
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_source *source = &manifest->sources[0];
    struct hslab_error ignored;
    struct hslab_file *file;
    hid_t id;
    if (hslab_file_open(&local, &file, source->name, &ignored) ||
        hslab_file_hdf5(file, &id, &ignored))
        return false;
    if (H5Aexists(id, "hslab") != 0)
        return false;
    return hslab_h5_object_type(id, source->path ? source->path : "/") == H5I_GROUP;
}

static herr_t add_path(hid_t group, const char *name, const H5L_info_t *info, void *context)
{
    (void)group;
    (void)info;
    struct listing *listing = context;
    const char *path = hslab_h5_join(listing->pool, listing->group, name, listing->err);
    if (!path || hslab_names_add(listing->pool, &listing->paths, path, listing->err))
        return H5_ITER_STOP;
    return H5_ITER_CONT;
}

/* HDF5 enters each group once, and does not follow soft or external links. */
static enum hslab_status list_paths(struct listing *listing)
{
    hid_t id;
    if (hslab_file_hdf5(listing->file, &id, listing->err))
        return HSLAB_FAILED;
    const herr_t outcome = H5Lvisit_by_name(id, listing->group, H5_INDEX_NAME, H5_ITER_INC,
                                            add_path, listing, H5P_DEFAULT);
    if (outcome < 0)
        return hslab_fail_h5(listing->err, listing->file->name, listing->group);
    return outcome == H5_ITER_STOP ? HSLAB_FAILED : HSLAB_OK;
}

/* Open an object as a tool would. Returns NULL if it is no table. */
static const struct hslab_table *try_table(struct hslab_pool *pool, const struct listing *listing,
                                           const char *path)
{
    struct hslab_error ignored;
    struct hslab_input input = {0};
    const struct hslab_source source = {.name = listing->file->name, .path = path};
    if (hslab_manifest_add_source(pool, &input.manifest, source, &ignored))
        return NULL;
    if (hslab_input_open(pool, &HSLAB_ALONE, &input, HSLAB_READS(HSLAB_TABLE), &ignored))
        return NULL;
    return input.table;
}

static bool has_facts(const struct hslab_table *table)
{
    return table->facts.constant_count > 0 || table->period[0] > 0;
}

static void describe_group(struct listing *listing, const char *path)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_table *table = try_table(&local, listing, path);
    if (!table) {
        puts("group");
        return;
    }
    printf("table, %zu rows\n", table->rows);
    listing->last_table = path;
    if (!listing->sample && has_facts(table))
        listing->sample = try_table(listing->pool, listing, path);
}

static bool is_in_last_table(const struct listing *listing, const char *path)
{
    const char *table = listing->last_table;
    return table && hslab_starts_with(path, table) && path[strlen(table)] == '/';
}

static void describe_dataset(const struct listing *listing, const char *path)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_error problem;
    struct hslab_dataset *dataset;
    if (hslab_dataset_describe(&local, &dataset, listing->file, path, &problem)) {
        printf("unreadable: %s\n", problem.text);
        return;
    }
    if (dataset->compound && dataset->rank == 1) {
        printf("table, %zu rows\n", dataset->shape[0]);
        return;
    }
    if (dataset->unreadable) {
        printf("unreadable: it %s\n", dataset->unreadable);
        return;
    }

    const char *kind = is_in_last_table(listing, path) ? "column" : "array";
    printf("%s, ", dataset->rank == 0 ? "scalar" : kind);
    if (dataset->unmeasured)
        printf("text");
    else
        hslab_print_type(dataset->type, &dataset->meaning);
    for (size_t axis = 0; axis < dataset->rank; axis++)
        printf("[%zu]", dataset->shape[axis]);
    putchar('\n');
}

enum hslab_status hslab_print_contents(const struct hslab_manifest *manifest,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_source *source = &manifest->sources[0];
    struct listing listing = {
        .pool = &local,
        .group = source->path ? source->path : "/",
        .err = err,
    };
    if (hslab_file_open(&local, &listing.file, source->name, err) || list_paths(&listing))
        return HSLAB_FAILED;

    size_t width = 0;
    for (size_t i = 0; i < listing.paths.count; i++)
        width = hslab_max(width, strlen(listing.paths.items[i]));
    puts("contents:");
    for (size_t i = 0; i < listing.paths.count; i++) {
        const char *path = listing.paths.items[i];
        hid_t id;
        if (hslab_file_hdf5(listing.file, &id, err))
            return HSLAB_FAILED;
        printf("  %s:%-*s  ", source->name, (int)width, path);

        const H5I_type_t type = hslab_h5_object_type(id, path);
        if (type == H5I_GROUP)
            describe_group(&listing, path);
        else if (type == H5I_DATATYPE)
            puts("named type");
        else
            describe_dataset(&listing, path); /* which also says what is wrong with a link */
    }

    if (listing.sample) {
        hslab_print_box(listing.sample);
        hslab_print_facts(&listing.sample->facts);
    }
    return HSLAB_OK;
}
