#include "format/native/deposit_note.h"

static double cells_of(const struct hslab_mesh *mesh)
{
    const int64_t *cells = mesh->levels[0].cells;
    return (double)cells[0] * (double)cells[1] * (double)cells[2];
}

enum hslab_status hslab_write_deposit_note(struct hslab_skeleton *skeleton, const char *path,
                                           const struct hslab_mesh *mesh,
                                           struct hslab_deposit_note note, struct hslab_error *err)
{
    return hslab_skeleton_attribute(skeleton, path, "window_order", HSLAB_I64, 0, &note.reach,
                                    err) ||
           hslab_skeleton_attribute(skeleton, path, "window_cells", HSLAB_F64, 0,
                                    &(double){cells_of(mesh)}, err) ||
           hslab_skeleton_attribute(skeleton, path, "shot_noise", HSLAB_F64, 0, &note.shot_noise,
                                    err);
}

enum hslab_status hslab_read_deposit_note(const struct hslab_mesh *mesh, size_t field,
                                          struct hslab_deposit_note *note, struct hslab_error *err)
{
    const struct hslab_origin origin = mesh->fields[field].origin;
    double reach = 0, cells = 0;
    hid_t id;
    *note = (struct hslab_deposit_note){0, NAN};
    if (!origin.file || !hslab_file_is_hdf5(origin.file))
        return HSLAB_OK;
    if (hslab_file_hdf5(origin.file, &id, err))
        return HSLAB_FAILED;
    if (!hslab_h5_numbers(id, origin.path, "window_cells", &cells, 1) || cells != cells_of(mesh))
        return HSLAB_OK;
    hslab_h5_numbers(id, origin.path, "window_order", &reach, 1);
    hslab_h5_numbers(id, origin.path, "shot_noise", &note->shot_noise, 1);
    note->reach = reach >= 1 && reach <= 8 ? (size_t)reach : 0;
    return HSLAB_OK;
}
