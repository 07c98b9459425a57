#include "cli/reduce/options.h"

#include <stdio.h>

#include "mesh/rows.h"
#include "par/pack.h"

enum hslab_status hslab_aggregates_asked(struct hslab_aggregates *aggregates,
                                         const struct hslab_job *job,
                                         const struct hslab_aggregate_options *asked, bool summary,
                                         struct hslab_error *err)
{
    const struct hslab_table *table = job->input.table;
    *aggregates = (struct hslab_aggregates){0};
    for (size_t i = 0; i < asked->mentions.count; i++) {
        const struct hslab_mention *mention = &asked->mentions.items[i];
        unsigned statistic;
        hslab_parse_choice(HSLAB_STATISTIC_NAMES, mention->option->name, &statistic);
        if (hslab_aggregates_add(job->pool, aggregates, table, statistic, mention->value, err))
            return HSLAB_FAILED;
    }

    enum hslab_status status = HSLAB_OK;
    if (aggregates->count == 0 && summary)
        status = hslab_aggregates_summary(job->pool, aggregates, table, err);
    else if (aggregates->count == 0)
        status = hslab_aggregates_add(job->pool, aggregates, table, HSLAB_COUNT, NULL, err);
    if (status)
        return HSLAB_FAILED;

    const char *usual = job->input.mesh ? hslab_mesh_usual_weight(job->input.mesh) : NULL;
    return hslab_aggregates_weigh(aggregates, table, asked->weight, usual, err);
}

/* Append a name and an ending to a list, so that hslab_names_split() gives them as one item. */
static void append_item(struct hslab_packer *list, const char *name, const char *ending)
{
    if (list->bytes > 0)
        hslab_pack(list, ",", 1);
    for (const char *at = name; *at; at++) {
        if (*at == ',' || *at == '\\')
            hslab_pack(list, "\\", 1);
        hslab_pack(list, at, 1);
    }
    hslab_pack(list, ending, strlen(ending));
}

enum hslab_status hslab_spell_out_vectors(const struct hslab_job *job, const char **keys,
                                          struct hslab_error *err)
{
    const struct hslab_table *table = job->input.table;
    struct hslab_names names = {0};
    if (!*keys)
        return HSLAB_OK;
    if (hslab_names_split(job->pool, &names, *keys, ',', err))
        return HSLAB_FAILED;

    struct hslab_packer list = {.pool = job->pool};
    for (size_t n = 0; n < names.count; n++) {
        const size_t c = hslab_table_index_of(table, names.items[n]);
        if (c == table->column_count || table->columns[c].components <= 1) {
            append_item(&list, names.items[n], "");
            continue;
        }
        for (size_t i = 0; i < table->columns[c].components; i++) {
            char subscript[32];
            snprintf(subscript, sizeof subscript, "[%zu]", i);
            append_item(&list, names.items[n], subscript);
        }
    }
    hslab_pack(&list, "", 1);
    *keys = list.data;
    return hslab_pack_status(&list, err);
}

enum hslab_status hslab_refuse_mixed_times(const struct hslab_job *job, struct hslab_error *err)
{
    const char *difference = job->input.table->facts.mixed_times;
    if (!difference)
        return HSLAB_OK;
    if (hslab_job_given(job, "each"))
        return hslab_fail(err, "%s; name them as operands, and not through one manifest",
                          difference);
    return hslab_fail(err, "snapshots of different times are not pooled, and %s; give --each",
                      difference);
}
