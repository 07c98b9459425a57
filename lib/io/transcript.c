#include "io/transcript.h"

#include "base/names.h"

/* It is process-wide because the readers that open further files do so by name alone. */
static struct hslab_transcript *in_use;

static void stop_using(void *transcript)
{
    (void)transcript;
    in_use = NULL;
}

enum hslab_status hslab_transcript_use(struct hslab_transcript *transcript, struct hslab_error *err)
{
    in_use = transcript;
    return hslab_defer(transcript->pool, stop_using, transcript, err);
}

const struct hslab_file_copy *hslab_transcript_find(const char *name)
{
    if (!in_use)
        return NULL;
    const size_t i = HSLAB_INDEX_OF(name, in_use->copies, in_use->count);
    return i < in_use->count ? &in_use->copies[i] : NULL;
}

enum hslab_status hslab_transcript_add(struct hslab_file_copy file, struct hslab_error *err)
{
    if (!in_use || hslab_transcript_find(file.name))
        return HSLAB_OK;
    struct hslab_pool *pool = in_use->pool;
    char *data;
    if (HSLAB_NEW(pool, data, file.stamp.size + 1, err) ||
        HSLAB_GROW(pool, in_use->copies, in_use->count, err))
        return HSLAB_FAILED;
    memcpy(data, file.data, file.stamp.size);

    struct hslab_file_copy *copy = &in_use->copies[in_use->count];
    *copy = (struct hslab_file_copy){.data = data, .stamp = file.stamp};
    if (HSLAB_FORMAT(pool, copy->name, err, "%s", file.name))
        return HSLAB_FAILED;
    in_use->count++;
    return HSLAB_OK;
}
