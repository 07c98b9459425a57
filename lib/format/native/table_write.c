#include "format/native/table_write.h"

#include "table/hdf5/write.h"

static enum hslab_status put_rows(void *skeleton, size_t c, size_t first, size_t n,
                                  const void *values, struct hslab_error *err)
{
    return hslab_skeleton_write(skeleton, c, first, n, values, err);
}

static enum hslab_status write_table(struct hslab_output *out, void *data, struct hslab_error *err)
{
    struct hslab_table *table = data;
    if (!table->stream)
        return hslab_table_save(out, table, err);
    if (hslab_table_create(out, table, err))
        return HSLAB_FAILED;
    return table->stream(table, (struct hslab_sink){.put = put_rows, .context = out->skeleton},
                         err);
}

struct hslab_result hslab_table_result(struct hslab_table *table)
{
    return (struct hslab_result){.write = write_table, .data = table};
}
