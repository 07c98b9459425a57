/*
 * Stages that use hslab.h alone, for test/stage.bats. The first argument chooses one, and the rest
 * are its command line.
 */
#include <hslab.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define BATCH 100

/* Add "twice": two times --column, which is read in batches. */
static enum hslab_status twice(struct hslab_stage *stage, struct hslab_error *err)
{
    const struct hslab_stage_variable added = {
        .name = "twice", .type = HSLAB_F64, .unit = "cm", .missing = &(double){NAN}};
    const char *name = hslab_stage_option(stage, "column");
    struct hslab_stage_rows rows;
    struct hslab_array out;
    if (hslab_stage_get_rows(stage, &rows, err) || hslab_stage_add_column(stage, &added, &out, err))
        return HSLAB_FAILED;

    for (size_t row = rows.mine.begin; row < rows.mine.end; row += BATCH) {
        double values[BATCH];
        const size_t left = rows.mine.end - row;
        const struct hslab_array batch = {values, left < BATCH ? left : BATCH, HSLAB_F64};
        if (hslab_stage_read_column(stage, name, row, &batch, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < batch.count; i++)
            ((double *)out.data)[row - rows.mine.begin + i] = 2 * values[i];
    }
    return HSLAB_OK;
}

/* Make a new table of the first of this rank's rows, from the descriptions of the columns. */
static enum hslab_status firsts(struct hslab_stage *stage, struct hslab_error *err)
{
    struct hslab_stage_rows rows;
    if (hslab_stage_get_rows(stage, &rows, err))
        return HSLAB_FAILED;
    if (hslab_stage_new_table(stage, rows.mine.end > rows.mine.begin ? 1 : 0, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < rows.columns.count; c++) {
        const struct hslab_stage_variable *column = &rows.columns.items[c];
        struct hslab_array out;
        if (hslab_stage_add_column(stage, column, &out, err))
            return HSLAB_FAILED;
        const bool failed =
            hslab_stage_read_column(stage, column->name, rows.mine.begin, &out, err);
        if (hslab_any_failed(stage->world, failed, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Give each cell the value of --column two cells lower along x, and its own centre along y. */
static enum hslab_status shift(struct hslab_stage *stage, struct hslab_error *err)
{
    const struct hslab_stage_variable added[] = {{"lower", HSLAB_F64}, {"centre", HSLAB_F64}};
    const struct hslab_array *lower, *centre;
    struct hslab_stage_pieces pieces;
    if (hslab_stage_get_pieces(stage, 2, &pieces, err) ||
        hslab_stage_add_field(stage, &added[0], &lower, err) ||
        hslab_stage_add_field(stage, &added[1], &centre, err))
        return HSLAB_FAILED;

    const struct hslab_range mine = pieces.blocks.local;
    for (size_t p = 0; p < mine.end - mine.begin; p++) {
        const struct hslab_stage_piece *piece = &pieces.items[p];
        struct hslab_array in;
        if (hslab_stage_read_field(stage->pool, stage, hslab_stage_option(stage, "column"),
                                   mine.begin + p, HSLAB_F64, &in, err))
            return HSLAB_FAILED;
        for (size_t n = 0; n < piece->cells[0] * piece->cells[1] * piece->cells[2]; n++) {
            const ptrdiff_t i = (ptrdiff_t)(n % piece->cells[0]);
            const ptrdiff_t j = (ptrdiff_t)(n / piece->cells[0] % piece->cells[1]);
            const ptrdiff_t k = (ptrdiff_t)(n / piece->cells[0] / piece->cells[1]);
            const ptrdiff_t *steps = piece->steps;
            const ptrdiff_t cell = piece->first + i * steps[0] + j * steps[1] + k * steps[2];
            ((double *)lower[p].data)[cell] = ((double *)in.data)[cell - 2 * steps[0]];
            ((double *)centre[p].data)[cell] =
                piece->bounds.low[1] + ((double)j + 0.5) * piece->width[1];
        }
    }
    return HSLAB_OK;
}

/* Leave the number of cells that count in the context. */
static enum hslab_status count(struct hslab_stage *stage, struct hslab_error *err)
{
    struct hslab_stage_pieces pieces;
    if (hslab_stage_get_pieces(stage, 1, &pieces, err))
        return HSLAB_FAILED;
    const struct hslab_range mine = pieces.blocks.local;
    int64_t *counts = hslab_alloc(stage->pool, mine.end - mine.begin, sizeof *counts, err);
    bool failed = !counts;
    for (size_t block = mine.begin; block < mine.end && !failed; block++) {
        struct hslab_array mask;
        failed = hslab_stage_read_mask(stage->pool, stage, block, &mask, err);
        for (size_t i = 0; !failed && i < mask.count; i++)
            counts[block - mine.begin] += ((uint8_t *)mask.data)[i];
    }
    if (hslab_any_failed(stage->world, failed, err))
        return HSLAB_FAILED;
    return hslab_blocks_reduce(&pieces.blocks, HSLAB_SUM, HSLAB_I64, 1, counts, stage->context,
                               err);
}

/* As a program with a world of its own, which goes on after a stage has failed. */
static int count_within_program(int argc, char **argv)
{
    int64_t cells = 0;
    const struct hslab_stage_definition definition = {
        .name = "count",
        .input = HSLAB_STAGE_PIECES,
        .run = count,
        .context = &cells,
    };
    struct hslab_pool pool = {0};
    struct hslab_error err;
    const struct hslab_world *world;
    char *wrong[] = {"count", "no-such-file"};
    MPI_Init(NULL, NULL);
    const bool works = hslab_world_create(&pool, &world, MPI_COMM_WORLD, &err) == HSLAB_OK &&
                       hslab_stage_run(&definition, world, 2, wrong, &err) == HSLAB_FAILED &&
                       hslab_stage_run(&definition, world, argc, argv, &err) == HSLAB_OK;
    if (works && hslab_world_rank(world) == 0)
        printf("%ld\n", (long)cells);
    hslab_pool_release(&pool);
    MPI_Finalize();
    return works ? 0 : 1;
}

int main(int argc, char **argv)
{
    static const struct hslab_stage_option options[] = {{"column", "NAME", "what to read"}, {0}};
    static const struct hslab_stage_definition definitions[] = {
        {"twice", "Double a column.", HSLAB_STAGE_ROWS, true, options, twice},
        {"firsts", NULL, HSLAB_STAGE_ROWS, true, NULL, firsts},
        {"shift", NULL, HSLAB_STAGE_PIECES, true, options, shift},
    };
    for (size_t i = 0; i < sizeof definitions / sizeof *definitions; i++) {
        if (strcmp(argv[1], definitions[i].name) == 0)
            return hslab_stage_main(&definitions[i], argc - 1, argv + 1);
    }
    return count_within_program(argc - 1, argv + 1);
}
