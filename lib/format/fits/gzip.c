#include "format/fits/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#define GZIP_WINDOW (MAX_WBITS + 16) /* how zlib is told to expect gzip's wrapping */
#define MOST_AT_ONCE HSLAB_GIB       /* zlib counts in 32 bits */
#define SKIPPED_AT_ONCE (64 * HSLAB_KIB)

struct hslab_gzip {
    const struct hslab_file *file;
    z_stream stream;
    size_t consumed; /* bytes of the file */
    size_t position; /* in the inflated content */
    bool ended;
    char skipped[SKIPPED_AT_ONCE];
};

static void end_stream(void *stream)
{
    inflateEnd(stream);
}

enum hslab_status hslab_gzip_open(struct hslab_pool *pool, struct hslab_gzip **gzip,
                                  const struct hslab_file *file, struct hslab_error *err)
{
    if (HSLAB_NEW(pool, *gzip, 1, err))
        return HSLAB_FAILED;
    (*gzip)->file = file;
    if (inflateInit2(&(*gzip)->stream, GZIP_WINDOW) != Z_OK)
        return hslab_fail(err, "%s: %s", file->name, strerror(ENOMEM));
    return hslab_defer(pool, end_stream, &(*gzip)->stream, err);
}

/* A file may be several gzipped files joined, as bgzip writes it. */
static bool has_another_member(const struct hslab_gzip *gzip)
{
    const size_t length = strlen(HSLAB_GZIP_SIGNATURE);
    if (gzip->file->size - gzip->consumed < length)
        return false;
    return memcmp(gzip->file->data + gzip->consumed, HSLAB_GZIP_SIGNATURE, length) == 0;
}

/* Inflate some bytes, up to room, and move on by that many. */
static enum hslab_status inflate_some(struct hslab_gzip *gzip, void *out, size_t room,
                                      struct hslab_error *err)
{
    const struct hslab_file *file = gzip->file;
    const size_t offered = hslab_min(file->size - gzip->consumed, MOST_AT_ONCE);
    const size_t wanted = hslab_min(room, MOST_AT_ONCE);
    z_stream *stream = &gzip->stream;
    stream->next_in = (const Bytef *)file->data + gzip->consumed;
    stream->avail_in = (uInt)offered;
    stream->next_out = out;
    stream->avail_out = (uInt)wanted;

    const int code = inflate(stream, Z_NO_FLUSH);
    if (code == Z_MEM_ERROR)
        return hslab_fail(err, "%s: %s", file->name, strerror(ENOMEM));
    if (code != Z_OK && code != Z_STREAM_END)
        return hslab_fail(err, "%s: damaged or truncated gzip file", file->name);
    gzip->consumed += offered - stream->avail_in;
    gzip->position += wanted - stream->avail_out;

    if (code == Z_STREAM_END) {
        gzip->ended = !has_another_member(gzip);
        inflateReset(stream);
    }
    return HSLAB_OK;
}

/* Move to an offset, or to the end if that comes first. */
static enum hslab_status seek(struct hslab_gzip *gzip, size_t offset, struct hslab_error *err)
{
    if (offset < gzip->position) {
        inflateReset(&gzip->stream);
        gzip->consumed = 0;
        gzip->position = 0;
        gzip->ended = false;
    }
    while (gzip->position < offset && !gzip->ended) {
        const size_t room = hslab_min(offset - gzip->position, SKIPPED_AT_ONCE);
        if (inflate_some(gzip, gzip->skipped, room, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_gzip_read(struct hslab_gzip *gzip, size_t offset, void *out, size_t *bytes,
                                  struct hslab_error *err)
{
    if (seek(gzip, offset, err))
        return HSLAB_FAILED;
    size_t done = 0;
    while (done < *bytes && !gzip->ended) {
        if (inflate_some(gzip, (char *)out + done, *bytes - done, err))
            return HSLAB_FAILED;
        done = gzip->position - offset;
    }
    *bytes = done;
    return HSLAB_OK;
}

enum hslab_status hslab_gzip_verify(struct hslab_gzip *gzip, struct hslab_error *err)
{
    return seek(gzip, SIZE_MAX, err);
}
