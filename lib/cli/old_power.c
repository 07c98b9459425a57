/* TRANSITIONAL: the old entry point, for a caller that has not been switched yet. */
#include "format/native/deposit_note.h"
#include "format/native/power_write.h"

enum hslab_status hslab_power_spectra(struct hslab_output *out, struct hslab_mesh *mesh,
                                      size_t memory, struct hslab_error *err)
{
    struct hslab_power *power;
    return hslab_agree(out->world, hslab_read_deposit_notes(mesh, err), err) ||
           hslab_measure_power(out->pool, &power, out->world, mesh, memory, err) ||
           hslab_power_result(power).write(out, power, err);
}
