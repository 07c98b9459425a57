/* One process runs one request on one operand after another. The Bats test checks what it prints.
 */
#include "check.h"

#include "cli/job.h"
#include "table/scan.h"

struct settings {
    size_t factor;
};

static const struct settings defaults = {.factor = 1};

static const struct hslab_option options[] = {
    {"factor", HSLAB_OPTION_COUNT, "N", HSLAB_SETTING(factor), "multiply the count by N"},
    {0},
};

static enum hslab_status count_rows(struct hslab_job *job, struct hslab_error *error)
{
    const struct settings *settings = job->settings;
    if (hslab_table_apply_filter(job->world, job->input.table, error))
        return HSLAB_FAILED;
    if (job->world->rank == 0)
        printf("%zu\n", settings->factor * job->input.table->rows);
    return HSLAB_OK;
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "count",
        .reads = HSLAB_READS_ROWS,
        .delivery = HSLAB_PRINTS,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = count_rows,
    };
    struct hslab_world world;
    struct hslab_request request;
    hslab_faults_watch();
    hslab_h5_start();
    CHECK(!hslab_world_start(&world, &err));
    hslab_request_start(&request, &command);
    CHECK(!hslab_request_parse(&pool, &request, argc, argv, &err));

    for (size_t i = 0; i < request.operands.count; i++) {
        const struct hslab_names one = {.items = &request.operands.items[i], .count = 1};
        bool differs;
        if (hslab_job_run(&request, &world, one, &differs, &err) && world.rank == 0)
            puts(err.text);
    }
    hslab_pool_release(&pool);
    hslab_world_stop(&world);
    return 0;
}
