#include "io/hdf5/errors.h"

#include <limits.h>
#include <stdio.h>

#define CAUSE_LENGTH 256

/* HDF5 describes a failed system call by a dump of its arguments, with these parts among them. */
#define BEFORE_SYSTEM_MESSAGE "error message = '"
#define BEFORE_FILE_NAME "filename = '"
#define AFTER_FILE_NAME "', file descriptor"

/*
 * HDF5 has one error handler for the process, which learns neither the job nor the user's name for
 * the temporary file that is being written. So that name is process-wide. It is a copy, which
 * cannot dangle, and it is empty between jobs.
 */
static char name_being_written[PATH_MAX];

/*
 * A failed write or close leaves a dangling object inside HDF5, on which later closes can crash.
 * The damage is to the library and outlasts the job, so this flag is process-wide and stays set.
 */
static bool library_is_damaged;

/* The name of the file in HDF5's description of a failed system call, or NULL. */
static const char *find_file_name(const char *description, int *length)
{
    const char *begin = strstr(description, BEFORE_FILE_NAME);
    const char *end = strstr(description, AFTER_FILE_NAME);
    if (!begin || !end || end <= begin)
        return NULL;
    begin += strlen(BEFORE_FILE_NAME);
    *length = (int)(end - begin);
    return begin;
}

/* Called for each entry of an error stack. Notes the entry if it is a failed input or output. */
static herr_t note_io_failure(unsigned depth, const H5E_error2_t *entry, void *context)
{
    (void)depth;
    (void)context;
    if (!entry->desc || entry->maj_num != H5E_IO)
        return 0;
    const char *cause = strstr(entry->desc, BEFORE_SYSTEM_MESSAGE);
    if (!cause)
        return 0;
    cause += strlen(BEFORE_SYSTEM_MESSAGE);
    const int cause_length = (int)strcspn(cause, "'");

    const char *name = NULL;
    int name_length = 0;
    if (entry->min_num == H5E_READERROR)
        name = find_file_name(entry->desc, &name_length);
    else
        library_is_damaged = true;
    if (!name) {
        name = *name_being_written ? name_being_written : "an HDF5 file";
        name_length = (int)strlen(name);
    }

    struct hslab_error fault;
    hslab_error_set(&fault, HSLAB_FAULT, "%.*s: %.*s", name_length, name, cause_length, cause);
    hslab_fault_note(&fault);
    return 0;
}

static herr_t on_failure(hid_t stack, void *context)
{
    return H5Ewalk2(stack, H5E_WALK_UPWARD, note_io_failure, context);
}

void hslab_h5_start(void)
{
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, on_failure, NULL);
}

void hslab_h5_writing(const char *name)
{
    snprintf(name_being_written, sizeof name_being_written, "%s", name ? name : "");
}

/* Called for each entry of an error stack. The innermost one tells best what went wrong. */
static herr_t copy_innermost_cause(unsigned depth, const H5E_error2_t *entry, void *cause)
{
    if (depth > 0 || !entry->desc)
        return 0;
    const char *text = entry->desc;
    const char *terminator = "\n";
    const char *system_message = strstr(entry->desc, BEFORE_SYSTEM_MESSAGE);
    if (system_message) {
        text = system_message + strlen(BEFORE_SYSTEM_MESSAGE);
        terminator = "'";
    }
    if (entry->min_num == H5E_TRUNCATED)
        text = "the HDF5 file is truncated";
    snprintf(cause, CAUSE_LENGTH, "%.*s", (int)strcspn(text, terminator), text);
    return 0;
}

void hslab_h5_error(struct hslab_error *err, const char *where, const char *object)
{
    char cause[CAUSE_LENGTH] = "HDF5 cannot use it";
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, copy_innermost_cause, cause);
    if (object)
        hslab_error_set(err, HSLAB_FAULT, "%s:%s: %s", where, object, cause);
    else
        hslab_error_set(err, HSLAB_FAULT, "%s: %s", where, cause);
}

void hslab_h5_close(const hid_t *id)
{
    if (*id > 0 && !library_is_damaged)
        H5Idec_ref(*id);
}
