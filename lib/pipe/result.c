#include "pipe/result.h"

static enum hslab_status write_bytes(struct hslab_output *out, void *data, struct hslab_error *err)
{
    const struct hslab_span *span = data;
    size_t bytes = span->bytes;
    hslab_broadcast(out->world, &bytes, sizeof bytes);
    return hslab_output_put(out, span->data, bytes, err);
}

struct hslab_result hslab_bytes_result(struct hslab_span *bytes)
{
    return (struct hslab_result){.write = write_bytes, .data = bytes};
}
