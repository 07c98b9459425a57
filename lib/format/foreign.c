/*
 * The outputs of simulations that hslab knows and does not read. Without this, some would be taken
 * for text or for plain HDF5, and give numbers that mean something else. A dataset of such a file
 * can still be named as FILE:/DATASET, and raw bytes read with --dtype.
 */
#include <fnmatch.h>

#include "format/format.h"

#define FIVE_DIGITS "[0-9][0-9][0-9][0-9][0-9]"
#define RAMSES_INFO "info_" FIVE_DIGITS ".txt"

/* A file must have all the signs that are given. */
static const struct signs {
    const char *what;
    const char *magic;              /* its first bytes */
    const char *pattern;            /* its base name, for fnmatch() */
    const char *object, *attribute; /* an HDF5 object, and an attribute of that object */
} known[] = {
    {"a RAMSES output", .magic = "ncpu        ="},
    {"a RAMSES output", .magic = "ncpu", .pattern = RAMSES_INFO},
    {"part of a RAMSES output", .magic = "\4", .pattern = "*_" FIVE_DIGITS ".out" FIVE_DIGITS},
    {"a FLASH 2 output", .object = "/simulation parameters"},
    {"a Parthenon output", .object = "/Info", .attribute = "NumMeshBlocks"},
    {"an AthenaK binary output", .magic = "Athena binary output"},
    {"a legacy VTK file, as Athena and PLUTO write", .magic = "# vtk DataFile"},
    {"a Chombo output", .object = "/Chombo_global"},
    {"a GAMER output", .object = "/Info/KeyInfo"},
    {"in yt's Gridded Data Format", .object = "/gridded_data_format"},
    {"an AMReX checkpoint", .magic = "CheckPointVersion", .pattern = "Header"},
    {"the header of AMReX's particles", .magic = "Version_", .pattern = "Header"},
};

/* id is the open file if it is HDF5, else negative. */
static bool has_signs(const struct signs *signs, const struct hslab_file *file, hid_t id)
{
    if (signs->magic && !hslab_file_starts_with(file, signs->magic))
        return false;
    if (signs->pattern && fnmatch(signs->pattern, hslab_base_name(file->name), 0) != 0)
        return false;
    if (signs->object && (id < 0 || hslab_h5_object_type(id, signs->object) == H5I_BADID))
        return false;
    return !signs->attribute ||
           H5Aexists_by_name(id, signs->object, signs->attribute, H5P_DEFAULT) > 0;
}

/* What a file is, or NULL if it is none of these. */
static const char *identify(const struct hslab_file *file, hid_t id)
{
    for (size_t i = 0; i < HSLAB_LENGTH(known); i++) {
        if (has_signs(&known[i], file, id))
            return known[i].what;
    }
    return NULL;
}

static enum hslab_match recognise(const struct hslab_evidence *evidence)
{
    if (evidence->path || !identify(evidence->file, evidence->id))
        return HSLAB_NO_MATCH;
    return HSLAB_MATCH_SIGNATURE;
}

static enum hslab_status refuse(struct hslab_mesh *mesh, struct hslab_manifest *manifest,
                                struct hslab_error *err)
{
    struct hslab_file *file = manifest->sources[0].file;
    hid_t id = H5I_INVALID_HID;
    if (hslab_file_is_hdf5(file) && hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;
    const char *what = identify(file, id);
    return hslab_fail(err, "%s: is %s, which hslab does not read", mesh->name,
                      what ? what : "a simulation's output");
}

/* Users name a RAMSES output by its directory. */
static size_t main_file(const char *entry)
{
    return fnmatch(RAMSES_INFO, entry, 0) == 0 ? strlen(entry) : 0;
}

const struct hslab_format hslab_foreign_format = {
    .name = "foreign",
    .kind = HSLAB_MESH,
    .recognise = recognise,
    .open_mesh = refuse,
    .main_file = main_file,
};
