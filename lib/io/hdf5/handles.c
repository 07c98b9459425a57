#include "io/hdf5/handles.h"

#include <sys/resource.h>

#include "base/size.h"
#include "io/hdf5/errors.h"

#define FEWEST_HANDLES 8

/*
 * The registered variables, from the oldest to the newest. They are process-wide because the limit
 * on open files is. Every owner has its pool drop its variable, so none is left once a job's pool
 * is released.
 */
static struct handle {
    hid_t *id;
    struct hslab_file *file;
} handles[HSLAB_MOST_HANDLES];
static size_t handle_count;

/* Each handle may hold a file open. They get a quarter of those that the process may have. */
static size_t most_handles(void)
{
    static size_t most;
    struct rlimit limit;
    if (most == 0) {
        const size_t files = getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : SIZE_MAX;
        most = hslab_min(hslab_max(files / 4, FEWEST_HANDLES), HSLAB_MOST_HANDLES);
    }
    return most;
}

void hslab_handle_drop(void *id)
{
    hid_t *variable = id;
    if (*variable < 0)
        return;
    for (size_t i = handle_count; i-- > 0;) {
        if (handles[i].id != variable)
            continue;
        handle_count--;
        memmove(&handles[i], &handles[i + 1], (handle_count - i) * sizeof *handles);
        break;
    }
    hslab_h5_close(variable);
    *variable = H5I_INVALID_HID;
}

void hslab_handle_hold(hid_t *id, struct hslab_file *file)
{
    if (handle_count == most_handles())
        hslab_handle_drop(handles[0].id);
    handles[handle_count].id = id;
    handles[handle_count].file = file;
    handle_count++;
}

size_t hslab_handle_files(struct hslab_file **files)
{
    size_t count = 0;
    for (size_t i = 0; i < handle_count; i++)
        if (handles[i].file)
            files[count++] = handles[i].file;
    return count;
}
