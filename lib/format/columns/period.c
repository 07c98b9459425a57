#include "format/columns/period.h"

#include <math.h>

enum hslab_status hslab_table_read_period(struct hslab_table *table, struct hslab_file *file,
                                          const char *object, const char *name,
                                          struct hslab_error *err)
{
    hid_t id;
    if (hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;

    double *period = table->period;
    const size_t count = hslab_h5_numbers(id, object, name, period, 3);
    if (count == 1) {
        period[1] = period[0];
        period[2] = period[0];
    }

    for (size_t axis = 0; axis < 3; axis++)
        if (!isfinite(period[axis]) || period[axis] < 0)
            return hslab_fail(err, "%s: its %s is %g, which is no length", file->name, name,
                              period[axis]);
    return HSLAB_OK;
}
