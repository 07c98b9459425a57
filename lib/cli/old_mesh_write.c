/* TRANSITIONAL */
#include "format/native/mesh_write.h"

#include "format/native/deposit_note.h"
#include "mesh/cursor.h"
#include "par/blocks.h"

static enum hslab_status declare_geometry(struct hslab_skeleton *s, const struct hslab_mesh *mesh,
                                          bool wraps, struct hslab_error *err)
{
    const int32_t periodic[3] = {wraps || mesh->periodic[0], wraps || mesh->periodic[1],
                                 wraps || mesh->periodic[2]};
    return hslab_skeleton_attribute(s, "/", "domain_left", HSLAB_F64, mesh->dimensions, mesh->left,
                                    err) ||
           hslab_skeleton_attribute(s, "/", "domain_right", HSLAB_F64, mesh->dimensions,
                                    mesh->right, err) ||
           hslab_skeleton_attribute(s, "/", "periodic", HSLAB_I32, mesh->dimensions, periodic,
                                    err) ||
           (*mesh->labels && hslab_skeleton_text(s, "/", "axes", mesh->labels, err)) ||
           (*mesh->units != 0 && hslab_skeleton_attribute(s, "/", "cgs_units", HSLAB_F64,
                                                          HSLAB_UNITS, mesh->units, err));
}

static enum hslab_status declare_fields(struct hslab_skeleton *s, const struct hslab_mesh *mesh,
                                        const char *group, size_t rank, const size_t *shape,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (hslab_skeleton_group(s, group, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < mesh->chosen_count; c++) {
        const struct hslab_field *f = &mesh->fields[mesh->chosen[c]];
        const char *path = hslab_h5_member_path(&local, group, f->name, err);
        if (!path || hslab_skeleton_dataset(s, path, f->type, rank, shape, err) ||
            hslab_write_deposit_note(s, path, f, err) ||
            hslab_skeleton_inherit(s, path, f->origin, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_array_create(struct hslab_output *out, const struct hslab_mesh *mesh,
                                     struct hslab_error *err)
{
    const size_t *shape = (const size_t *)mesh->levels[0].cells;
    return hslab_agree(out->world,
                       hslab_output_begin(out, HSLAB_MESH, "array", err) ||
                           declare_geometry(out->skeleton, mesh, false, err) ||
                           declare_fields(out->skeleton, mesh, "/", mesh->dimensions, shape, err),
                       err) ||
           hslab_skeleton_fill(out->skeleton, err);
}
