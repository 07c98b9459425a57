#include "pipe/standard_input.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "par/collective.h"
#include "pipe/guard/in_use.h"
#include "pipe/scratch.h"

#define PIECE_BYTES HSLAB_MIB
#define MANIFEST_START "{\"hslab\":"

/* Fill a buffer, unless the input ends first. */
static enum hslab_status read_piece(char *buffer, size_t *bytes, struct hslab_error *err)
{
    *bytes = fread(buffer, 1, PIECE_BYTES, stdin);
    return ferror(stdin) ? hslab_fail_errno(err, "standard input") : HSLAB_OK;
}

static enum hslab_status write_piece(int descriptor, const char *name, const char *piece,
                                     size_t bytes, struct hslab_error *err)
{
    size_t done = 0;
    while (done < bytes) {
        const ssize_t put = write(descriptor, piece + done, bytes - done);
        if (put >= 0)
            done += (size_t)put;
        else if (errno != EINTR)
            return hslab_fail_errno(err, name);
    }
    return HSLAB_OK;
}

static enum hslab_status copy_pieces(int descriptor, const char *name, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    char *piece;
    size_t bytes;
    if (HSLAB_NEW(&local, piece, PIECE_BYTES + 1, err) || read_piece(piece, &bytes, err))
        return HSLAB_FAILED;
    if (bytes == 0)
        return hslab_fail(err, "standard input is empty");
    if (hslab_starts_with(piece, MANIFEST_START))
        return hslab_misuse(err, "standard input is a manifest, not text; leave out the -");

    while (bytes == PIECE_BYTES) {
        if (write_piece(descriptor, name, piece, bytes, err) || read_piece(piece, &bytes, err))
            return HSLAB_FAILED;
    }
    return write_piece(descriptor, name, piece, bytes, err);
}

static enum hslab_status make_copy(struct hslab_pool *pool, const char *name,
                                   struct hslab_error *err)
{
    const int descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return hslab_fail_errno(err, name);
    const enum hslab_status status =
        hslab_mark_in_use(pool, name, err) || copy_pieces(descriptor, name, err);
    if (close(descriptor) != 0 && status == HSLAB_OK)
        return hslab_fail_errno(err, name);
    return status;
}

/* NULL on failure. */
static const char *choose_name(struct hslab_pool *pool, struct hslab_error *err)
{
    const char *token = hslab_token(pool, err);
    if (!token)
        return NULL;
    const char *directory = hslab_scratch_directory();
    const bool is_here = strcmp(directory, ".") == 0;
    return hslab_format(pool, err, "%s%s" HSLAB_SCRATCH_PREFIX "%s" HSLAB_STANDARD_INPUT_SUFFIX,
                        is_here ? "" : directory, is_here ? "" : "/", token);
}

enum hslab_status hslab_copy_standard_input(struct hslab_pool *pool,
                                            const struct hslab_world *world, const char **name,
                                            struct hslab_error *err)
{
    *name = world->rank == 0 ? choose_name(pool, err) : "";
    if (hslab_agree(world, HSLAB_CHECK_POINTER(*name), err))
        return HSLAB_FAILED;
    if (hslab_broadcast_text(pool, world, name, err))
        return HSLAB_FAILED;

    /* Every rank lists the file before it exists, since a launcher may kill some of them first. */
    if (hslab_agree(world, hslab_delete_on_exit(*name, err), err))
        return HSLAB_FAILED;
    enum hslab_status status = HSLAB_OK;
    if (world->rank == 0)
        status = make_copy(pool, *name, err);
    return hslab_agree(world, status, err);
}

bool hslab_is_standard_input(const char *name)
{
    return hslab_has_scratch_name(name) && hslab_ends_with(name, HSLAB_STANDARD_INPUT_SUFFIX);
}

void hslab_call_it_standard_input(struct hslab_error *err, const char *name)
{
    if (!hslab_is_standard_input(name) || !hslab_starts_with(err->text, name))
        return;
    const struct hslab_error before = *err;
    hslab_error_set(err, before.cause, HSLAB_STANDARD_INPUT "%s", before.text + strlen(name));
}
