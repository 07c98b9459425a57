#include "io/hdf5/handles.h"

#include "io/hdf5/errors.h"

#define MOST_OPEN 128

/*
 * A ring of the registered variables. It is process-wide because the limit on open files is. Every
 * owner has its pool drop its variable, so the ring is empty once a job's pool is released.
 */
static hid_t *open_ids[MOST_OPEN];
static size_t oldest;

void hslab_handle_drop(void *id)
{
    hid_t *variable = id;
    if (*variable < 0)
        return;
    for (size_t i = 0; i < MOST_OPEN; i++)
        if (open_ids[i] == variable)
            open_ids[i] = NULL;
    hslab_h5_close(variable);
    *variable = H5I_INVALID_HID;
}

void hslab_handle_hold(hid_t *id)
{
    if (open_ids[oldest])
        hslab_handle_drop(open_ids[oldest]);
    open_ids[oldest] = id;
    oldest = (oldest + 1) % MOST_OPEN;
}
