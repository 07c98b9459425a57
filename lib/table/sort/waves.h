/*
 * Making the rows of a streamed table in threads. The rows come in pieces, and a wave is as many
 * pieces as fill a few megabytes for each thread. One wave goes to the sink while the next is made.
 */
#pragma once

#include "table/table.h"

/* Write a piece's rows of each column c to out[c]. It runs as a task of hslab_parallel_for(). */
typedef enum hslab_status hslab_piece_maker(void *context, size_t piece, size_t thread,
                                            char *const *out, struct hslab_error *err);

struct hslab_waves {
    const struct hslab_world *world;
    size_t threads;
    size_t thread_bytes;  /* that each may take, if that is more than HSLAB_WAVE_BYTES */
    const char *activity; /* for reports of progress, or NULL for none */

    size_t pieces;
    const size_t *starts; /* each piece's first row in the table, and then the end of the last */

    /* The columns that are made. The sink knows them by the numbers from first_column on. */
    const struct hslab_column *columns;
    size_t column_count, first_column;

    hslab_piece_maker *make; /* it is not called for a piece with no rows */
    void *context;
};

/* What a thread takes for the waves, if no piece is larger than half of this. */
#define HSLAB_WAVE_BYTES (4 * HSLAB_MIB)

/* Make all the pieces, and put them into a sink in order. Not collective. */
HSLAB_NODISCARD enum hslab_status hslab_waves_put(const struct hslab_waves *waves,
                                                  struct hslab_sink sink, struct hslab_error *err);
