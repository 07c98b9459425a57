#include "cli/exec/adopt.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/recognise.h"
#include "pipe/scratch.h"

/* In the attribute of a file that hslab did not lay out. No reader has this name. */
#define FOREIGN_FORMAT "foreign"

static enum hslab_status examine(struct hslab_pool *pool, struct hslab_adoption *adoption,
                                 bool *possible, struct hslab_error *err)
{
    /* A link may lead to one of the user's own files, which must not change. */
    struct stat info;
    if (lstat(adoption->path, &info) != 0)
        return hslab_fail_errno(err, adoption->path);
    if (!S_ISREG(info.st_mode) || info.st_nlink > 1)
        return HSLAB_OK;

    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_source source = {.name = adoption->path};
    struct hslab_manifest embedded;
    if (hslab_file_open(&local, &source.file, source.name, err) ||
        hslab_manifest_embedded(pool, &embedded, source.file, err))
        return HSLAB_FAILED;
    if (!hslab_file_is_hdf5(source.file) || embedded.companions)
        return HSLAB_OK;

    const struct hslab_manifest manifest = {.sources = &source, .source_count = 1};
    const struct hslab_format *format;
    struct hslab_names history;
    if (hslab_recognise_source(&local, &format, &history, &manifest, 0, HSLAB_READS_ANY, err))
        return HSLAB_FAILED;
    adoption->kind = embedded.format ? embedded.kind : format->kind;
    adoption->format = format->name;
    adoption->written = embedded.format ? embedded.format : FOREIGN_FORMAT;
    *possible = true;
    return HSLAB_OK;
}

enum hslab_status hslab_adoption_examine(struct hslab_pool *pool, const struct hslab_world *world,
                                         struct hslab_adoption *adoption, bool *possible,
                                         struct hslab_error *err)
{
    *possible = false;
    enum hslab_status status = HSLAB_OK;
    if (world->rank == 0)
        status = examine(pool, adoption, possible, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    hslab_broadcast(world, possible, sizeof *possible);
    if (!*possible)
        return HSLAB_OK;
    hslab_broadcast(world, &adoption->kind, sizeof adoption->kind);
    return hslab_broadcast_text(pool, world, &adoption->format, err);
}

/* Set the attribute "hslab" of an open file's root. Returns false on failure. */
static bool set_attribute(hid_t file, const char *text)
{
    if (H5Aexists(file, "hslab") > 0 && H5Adelete(file, "hslab") < 0)
        return false;
    HSLAB_H5 type = H5Tcopy(H5T_C_S1);
    HSLAB_H5 space = H5Screate(H5S_SCALAR);

    /* In HDF5's oldest format, which most programs write, only such a string can exceed 64 KiB. */
    if (H5Tset_size(type, H5T_VARIABLE) < 0)
        return false;
    HSLAB_H5 attribute = H5Acreate2(file, "hslab", type, space, H5P_DEFAULT, H5P_DEFAULT);
    return H5Awrite(attribute, type, &text) >= 0;
}

static enum hslab_status embed_manifest(const struct hslab_output *out,
                                        const struct hslab_adoption *adoption,
                                        struct hslab_error *err)
{
    const char *text;
    if (hslab_output_manifest_text(out, &text, adoption->kind, adoption->written, err))
        return HSLAB_FAILED;
    hslab_h5_writing(out->name);
    HSLAB_H5 access = H5Pcreate(H5P_FILE_ACCESS);
    if (H5Pset_file_locking(access, false, true) < 0)
        return hslab_fail_h5(err, out->name, NULL);
    const hid_t file = H5Fopen(adoption->path, H5F_ACC_RDWR, access);
    if (file < 0)
        return hslab_fail_h5(err, out->name, NULL);

    enum hslab_status status = HSLAB_OK;
    if (!set_attribute(file, text))
        status = hslab_fail_h5(err, out->name, NULL);
    hslab_h5_close(&file); /* a failure of this is noted as a fault */
    return status;
}

static enum hslab_status sync_file(const char *path, const char *name, struct hslab_error *err)
{
    const int descriptor = hslab_open_for_reading(path);
    if (descriptor < 0)
        return hslab_fail_errno(err, name);
    const enum hslab_status status =
        fsync(descriptor) == 0 ? HSLAB_OK : hslab_fail_errno(err, name);
    close(descriptor);
    return status;
}

static enum hslab_status move_into_place(const struct hslab_output *out,
                                         const struct hslab_adoption *adoption,
                                         struct hslab_error *err)
{
    /* It has the permissions of a new file, even if it is a copy of one that is read-only. */
    struct stat info;
    if (stat(out->temporary, &info) != 0 || chmod(adoption->path, info.st_mode & ALLPERMS) != 0)
        return hslab_fail_errno(err, out->name);
    if (embed_manifest(out, adoption, err))
        return HSLAB_FAILED;
    if (out->sync && sync_file(adoption->path, out->name, err))
        return HSLAB_FAILED;
    if (rename(adoption->path, out->temporary) != 0)
        return hslab_fail_errno(err, out->name);
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status adopt(struct hslab_output *out, void *data, struct hslab_error *err)
{
    const struct hslab_adoption *adoption = data;
    out->manifest.kind = adoption->kind;
    out->manifest.format = adoption->format;
    enum hslab_status status = HSLAB_OK;
    if (out->world->rank == 0)
        status = move_into_place(out, adoption, err);
    return hslab_agree(out->world, status, err);
}

struct hslab_result hslab_adoption_result(struct hslab_adoption *adoption)
{
    return (struct hslab_result){.write = adopt, .data = adoption, .content = HSLAB_RESULT_OTHER};
}
