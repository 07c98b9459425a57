#include "format/native/deposit_note.h"

#define MOST_REACH 8 /* a larger window_order is not believed */

enum hslab_status hslab_write_deposit_note(struct hslab_skeleton *skeleton, const char *path,
                                           const struct hslab_field *field, struct hslab_error *err)
{
    const struct hslab_deposit_note *note = &field->deposit;
    if (note->reach == 0 || hslab_attributes_has(field->meaning.attributes, "window_order"))
        return HSLAB_OK;
    return hslab_skeleton_attribute(skeleton, path, "window_order", HSLAB_I64, 0, &note->reach,
                                    err) ||
           hslab_skeleton_attribute(skeleton, path, "window_cells", HSLAB_F64, 0, &note->cells,
                                    err) ||
           hslab_skeleton_attribute(skeleton, path, "shot_noise", HSLAB_F64, 0, &note->shot_noise,
                                    err) ||
           hslab_skeleton_attribute(skeleton, path, "squared_weights", HSLAB_F64, 0, &note->squares,
                                    err);
}

static void read_note(struct hslab_field *field)
{
    const struct hslab_attributes attributes = field->meaning.attributes;
    struct hslab_deposit_note note = {.shot_noise = NAN, .squares = NAN};
    if (hslab_attributes_numbers(attributes, "window_cells", &note.cells, 1) == 0)
        return;

    double reach = 0;
    hslab_attributes_numbers(attributes, "window_order", &reach, 1);
    hslab_attributes_numbers(attributes, "shot_noise", &note.shot_noise, 1);
    hslab_attributes_numbers(attributes, "squared_weights", &note.squares, 1);
    if (reach >= 1 && reach <= MOST_REACH)
        note.reach = (size_t)reach;
    field->deposit = note;
}

void hslab_read_deposit_notes(struct hslab_mesh *mesh)
{
    for (size_t f = 0; f < mesh->field_count; f++)
        read_note(&mesh->fields[f]);
}
