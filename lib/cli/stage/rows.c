/* A user's stage reads its input as rows, and adds columns to them or to a new table. */
#include "cli/stage/variables.h"
#include "format/native/table_write.h"
#include "table/scan.h"

/* Number the rows that the selection leaves, once. Collective. */
static enum hslab_status need_rows(struct hslab_stage_state *state, struct hslab_error *err)
{
    if (state->definition->input != HSLAB_STAGE_ROWS)
        return hslab_misuse(err, "only a stage whose input is HSLAB_STAGE_ROWS has rows");
    if (state->has_rows)
        return HSLAB_OK;
    state->has_rows = true;
    return hslab_table_apply_filter(state->job->world, state->job->input.table, err);
}

enum hslab_status hslab_stage_get_rows(struct hslab_stage *stage, struct hslab_stage_rows *rows,
                                       struct hslab_error *err)
{
    struct hslab_stage_state *state = hslab_state_of(stage);
    if (need_rows(state, err))
        return HSLAB_FAILED;
    const struct hslab_table *table = state->job->input.table;
    *rows = (struct hslab_stage_rows){
        .count = table->rows,
        .mine = hslab_table_share(stage->world, table),
    };

    /* If the operands differ in their boxes, no position can be wrapped. */
    for (size_t axis = 0; axis < 3; axis++) {
        rows->box_low[axis] = table->box_conflict ? NAN : table->box_low[axis];
        rows->period[axis] = table->box_conflict ? NAN : table->period[axis];
    }
    return hslab_agree(stage->world, hslab_list_variables(state, &rows->columns, err), err);
}

static enum hslab_status check_range(const struct hslab_stage_state *state,
                                     const struct hslab_column *column, size_t first, size_t values,
                                     struct hslab_error *err)
{
    const struct hslab_range mine = hslab_table_share(state->job->world, state->job->input.table);
    const size_t rows = values / column->components;
    if (values % column->components != 0)
        return hslab_misuse(err, "%zu values are no whole rows of '%s', which each have %zu",
                            values, column->name, column->components);
    if (first < mine.begin || first > mine.end || rows > mine.end - first)
        return hslab_misuse(err, "%zu rows from %zu on are not all among this rank's, %zu to %zu",
                            rows, first, mine.begin, mine.end);
    return HSLAB_OK;
}

enum hslab_status hslab_stage_read_column(struct hslab_stage *stage, const char *name, size_t first,
                                          const struct hslab_array *values, struct hslab_error *err)
{
    struct hslab_stage_state *state = hslab_state_of(stage);
    if (!state->has_rows)
        return hslab_misuse(err, "call hslab_stage_get_rows() before reading a column");
    struct hslab_table *table = state->job->input.table;
    struct hslab_column column;
    if (hslab_table_find(table, name, &column, err) ||
        hslab_check_wanted_type(&column, values->type, err) ||
        check_range(state, &column, first, values->count, err))
        return HSLAB_FAILED;

    const bool as_doubles = hslab_same_type(values->type, HSLAB_F64);
    const size_t rows = values->count / column.components;
    const size_t row_bytes = column.components * values->type.size;
    const size_t batch = hslab_batch_rows(row_bytes);
    for (size_t done = 0; done < rows; done += batch) {
        const size_t n = hslab_min(rows - done, batch);
        const enum hslab_status status =
            as_doubles
                ? hslab_table_read_doubles(table, &column, first + done, n, &state->batch, err)
                : hslab_table_read(table, &column, first + done, n, &state->batch, err);
        if (status)
            return HSLAB_FAILED;
        if (hslab_device_copy((char *)values->data + done * row_bytes, values->device,
                              state->batch.values, HSLAB_HOST, n * row_bytes, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status start_output(struct hslab_stage_state *state, struct hslab_table *base,
                                      struct hslab_error *err)
{
    struct hslab_job *job = state->job;
    return HSLAB_NEW(job->pool, state->overlay, 1, err) ||
           hslab_overlay_start(state->overlay, job->world, base, state->prefix, err);
}

enum hslab_status hslab_stage_new_table(struct hslab_stage *stage, size_t rows,
                                        struct hslab_error *err)
{
    struct hslab_stage_state *state = hslab_state_of(stage);
    if (state->overlay || state->job->result.write)
        return hslab_misuse(err, "a stage has one output, and this has begun another");
    size_t total;
    const struct hslab_range mine = hslab_rank_range(stage->world, rows, &total);

    struct hslab_table *base;
    enum hslab_status status =
        hslab_table_new(stage->pool, &base, state->definition->name, total, NULL, 0, err);
    if (status == HSLAB_OK) {
        base->divided = true;
        base->own = mine;
        if (state->job->input.table)
            hslab_table_inherit_facts(base, state->job->input.table);
        status = start_output(state, base, err);
    }
    return hslab_agree(stage->world, status, err);
}

/* Make the output the input's rows, with their chosen columns unless it is bare. Collective. */
static enum hslab_status start_on_input(struct hslab_stage_state *state, struct hslab_error *err)
{
    if (need_rows(state, err))
        return HSLAB_FAILED;
    struct hslab_table *table = state->job->input.table;
    if (state->bare)
        table->chosen_count = 0;
    return hslab_agree(state->job->world, start_output(state, table, err), err);
}

enum hslab_status hslab_stage_add_column(struct hslab_stage *stage,
                                         const struct hslab_stage_variable *variable,
                                         struct hslab_array *values, struct hslab_error *err)
{
    struct hslab_stage_state *state = hslab_state_of(stage);
    struct hslab_column column;
    if (hslab_column_of_variable(state, &column, variable, err))
        return HSLAB_FAILED;
    if (!state->overlay && start_on_input(state, err))
        return HSLAB_FAILED;

    struct hslab_table *output = &state->overlay->table;
    const size_t rows = output->own.end - output->own.begin;
    *values = (struct hslab_array){
        .count = hslab_saturating_product(rows, column.components),
        .type = column.type,
        .name = column.name,
    };
    values->data = hslab_room_for_values(state, values->count, column.type.size, err);
    enum hslab_status status = HSLAB_CHECK_POINTER(values->data);
    if (status == HSLAB_OK)
        status = hslab_overlay_add(state->overlay, column, values->data, err);
    state->job->result = hslab_table_result(output);
    return hslab_agree(stage->world, status, err);
}
