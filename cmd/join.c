/* hslab join: match the rows of two tables by key. */
#include "table/join/join.h"
#include "cli/main.h"
#include "format/native/table_write.h"

#define READS (HSLAB_READS_ROWS | HSLAB_READS_ARRAYS)

struct settings {
    struct hslab_join_params params;
    const char *with;
};

static const struct settings defaults = {.params.kind = HSLAB_INNER_JOIN};

static const struct hslab_option options[] = {
    {"with", HSLAB_OPTION_TEXT, "TABLE", HSLAB_SETTING(with), "the other table", .required = true},
    {"key", HSLAB_OPTION_TEXT, "A,B", HSLAB_SETTING(params.keys),
     "the columns to match; A=B if their names differ", 'k', .required = true},
    {"how", HSLAB_OPTION_CHOICE, "inner|left|semi|anti", HSLAB_SETTING(params.kind),
     "which rows to give (inner)"},
    {"with-fields", HSLAB_OPTION_TEXT, "A,B", HSLAB_SETTING(params.fields),
     "the other table's columns to add (all but its keys)"},
    HSLAB_PREFIX_OPTION(params.prefix),
    {"fill", HSLAB_OPTION_TEXT, "VALUE", HSLAB_SETTING(params.fill),
     "what unmatched rows get in a left join (missing values)"},
    {0},
};

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (job->request->reads_standard_input && strcmp(settings->with, "-") == 0)
        return hslab_misuse(err, "--with - is standard input, which has the manifest");
    struct hslab_input other;
    if (hslab_job_open(job, &other, settings->with, READS, err))
        return HSLAB_FAILED;

    struct hslab_table *joined;
    if (hslab_table_join(job->pool, &joined, job->world, job->input.table, other.table,
                         &settings->params, job->memory, err))
        return HSLAB_FAILED;
    job->result = hslab_table_result(joined);
    return HSLAB_OK;
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "join",
        .summary = "Match the rows of two tables by key.",
        .example =
            "hslab gen events -o events.h5\n"
            "hslab join events.h5:/rec.hits --with events.h5:/spill --key run,subrun,evt \\\n"
            "    --prefix spill_ -o hits.h5",
        .reads = READS,
        .traits = HSLAB_ANY_TRAITS,
        .delivery = HSLAB_WRITES,
        .takes = HSLAB_TAKES_MEMORY,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
