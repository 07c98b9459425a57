/*
 * AMReX plotfiles. A plotfile is a directory:
 *
 *     Header                  text: the fields, the domain and the levels (index.c)
 *     Level_N/Cell_H          text: the blocks of level N, and where each is stored (index.c)
 *     Level_N/Cell_D_00000    data files, each with the FABs of some blocks (fab.c)
 *     job_info                text, from some programs: which axes are periodic (job_info.c)
 *
 * This file is the pattern for a format of meshes, which has three parts:
 *
 *  1. recognise() says whether a file is of this format.
 *  2. open_plotfile() describes the mesh: its levels, blocks and fields. Every rank does so by
 *     itself, and reads no bulk data.
 *  3. locate() says where the values of a field in a block are stored. It is called only for blocks
 *     that a rank needs, so a data file is opened only by the ranks that read it.
 *
 * The library does the rest: checking that the blocks nest, selecting, reading, and swapping bytes.
 */
#include "format/amrex/fab.h"
#include "format/amrex/index.h"
#include "format/amrex/job_info.h"
#include "format/format.h"
#include "io/transcript.h"

#define MAIN_FILE "Header"

/* The stored values of a block. */
struct fab {
    struct hslab_box box;        /* the cells that they cover */
    struct hslab_dataset values; /* one axis, with field after field; zeroed until first needed */
};

/* What mesh->reader points at. It lives in the mesh's pool. */
struct reader {
    struct hslab_amrex_index index;
    struct hslab_file **files; /* by number among the dependencies; NULL until first needed */
    struct fab *fabs;          /* by block */
};

/* Whether a FAB covers its block, and has the fields and the precision of the whole plotfile. */
static bool agrees_with_index(const struct hslab_mesh *mesh, size_t block,
                              const struct hslab_fab_header *header)
{
    const struct reader *reader = mesh->reader;
    const struct hslab_box *box = &mesh->blocks[block].box;
    const struct hslab_box covered = hslab_box_intersect(&header->box, box);
    if (hslab_box_volume(&covered) != hslab_box_volume(box))
        return false;
    if (header->field_count != reader->index.field_count)
        return false;
    if (block == 0)
        return true; /* the first FAB decides the precision */
    return header->value_size == mesh->fields[0].type.size;
}

/* Fill in reader->fabs[block], opening its data file if no other block has. */
static enum hslab_status open_fab(struct hslab_mesh *mesh, size_t block, struct hslab_error *err)
{
    struct reader *reader = mesh->reader;
    const struct hslab_amrex_address address = reader->index.addresses[block];
    struct hslab_file *file = reader->files[address.file];
    if (!file) {
        if (hslab_file_open(mesh->pool, &file, mesh->blocks[block].file, err))
            return HSLAB_FAILED;
        reader->files[address.file] = file;
    }

    const int64_t *origin = reader->index.origins[mesh->blocks[block].level];
    struct hslab_fab_header header;
    if (hslab_fab_read_header(&header, file, address.offset, mesh->dimensions, origin, err))
        return HSLAB_FAILED;
    if (!agrees_with_index(mesh, block, &header))
        return hslab_fail(err, "%s: the FAB at byte %zu is not what the headers imply", file->name,
                          address.offset);

    /* These sizes come from the file, so they may be anything. */
    const size_t count =
        hslab_saturating_product(hslab_box_volume(&header.box), header.field_count);
    const size_t bytes = hslab_saturating_product(count, header.value_size);
    if (hslab_saturating_sum(header.values_offset, bytes) > file->size)
        return hslab_fail(err, "%s: is cut short in the FAB at byte %zu", file->name,
                          address.offset);

    reader->fabs[block].box = header.box;
    reader->fabs[block].values = (struct hslab_dataset){
        .file = file,
        .path = "FAB",
        .type = {.kind = HSLAB_FLOAT, .size = header.value_size},
        .rank = 1,
        .shape = {count},
        .mapped = file->data + header.values_offset,
        .swapped = header.big_endian,
    };
    return HSLAB_OK;
}

static enum hslab_status locate(struct hslab_mesh *mesh, size_t field, size_t block,
                                struct hslab_storage *storage, struct hslab_error *err)
{
    const struct reader *reader = mesh->reader;
    struct fab *fab = &reader->fabs[block];
    if (!fab->values.file && open_fab(mesh, block, err))
        return HSLAB_FAILED;

    *storage = (struct hslab_storage){
        .dataset = &fab->values,
        .box = fab->box,
        .flat = true,
        .offset = field * hslab_box_volume(&fab->box),
    };
    return HSLAB_OK;
}

static enum hslab_status open_plotfile(struct hslab_mesh *mesh, struct hslab_manifest *manifest,
                                       struct hslab_error *err)
{
    struct reader *reader;
    if (hslab_sources_single(manifest, err) || HSLAB_NEW(mesh->pool, reader, 1, err))
        return HSLAB_FAILED;
    mesh->reader = reader;
    mesh->locate = locate;

    const struct hslab_file *header = manifest->sources[0].file;
    const bool replaying = hslab_transcript_find(header->name) != NULL;
    if (hslab_amrex_read_index(mesh, &reader->index, &manifest->dependencies, header, err) ||
        hslab_amrex_read_job_info(mesh, &manifest->dependencies, header->name, replaying, err))
        return HSLAB_FAILED;

    reader->files = hslab_alloc(mesh->pool, manifest->dependencies.count, sizeof(void *), err);
    if (!reader->files)
        return HSLAB_FAILED;
    if (HSLAB_NEW(mesh->pool, reader->fabs, mesh->block_count, err))
        return HSLAB_FAILED;

    /* The index does not record the precision, so take it from the first FAB. */
    if (open_fab(mesh, 0, err))
        return HSLAB_FAILED;
    for (size_t field = 0; field < mesh->field_count; field++)
        mesh->fields[field].type = reader->fabs[0].values.type;
    return HSLAB_OK;
}

static enum hslab_match recognise(const struct hslab_evidence *evidence)
{
    const bool is_hdf5 = evidence->id >= 0;
    if (evidence->path || is_hdf5)
        return HSLAB_NO_MATCH;
    if (hslab_file_starts_with(evidence->file, "HyperCLaw-V"))
        return HSLAB_MATCH_SIGNATURE;

    /* Some programs write a version of their own on the first line. */
    if (strcmp(hslab_base_name(evidence->file->name), MAIN_FILE) == 0)
        return HSLAB_MATCH_LIKELY;
    return HSLAB_NO_MATCH;
}

/* Users name a plotfile by its directory, which stands for the Header in it. */
static size_t main_file(const char *entry)
{
    return strcmp(entry, MAIN_FILE) == 0 ? strlen(entry) : 0;
}

/* format/list.h names this structure. */
const struct hslab_format hslab_amrex_format = {
    .name = "amrex",
    .kind = HSLAB_MESH,
    .recognise = recognise,
    .open_mesh = open_plotfile,
    .main_file = main_file,
    .directory_sign = "AMReX Header",
};
