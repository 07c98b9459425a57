#include "table/expr/copy.h"

#include "table/expr/node.h"

/* The nodes that have been copied so far. Both lists have room for the whole graph. */
struct copier {
    struct hslab_pool *pool;
    const void **originals;
    struct hslab_node *copies;
    size_t count;
};

/* The copy of a node, which may be NULL. It is made when the node is first met. */
static struct hslab_node *copy_of(struct copier *copier, const struct hslab_node *node)
{
    if (!node)
        return NULL;
    for (size_t n = 0; n < copier->count; n++) {
        if (copier->originals[n] == node)
            return &copier->copies[n];
    }

    struct hslab_node *copy = &copier->copies[copier->count];
    copier->originals[copier->count++] = node;
    *copy = *node;
    copy->buffer = NULL;
    copy->rows = (struct hslab_rows){.pool = copier->pool};
    for (size_t i = 0; i < HSLAB_MOST_ARGUMENTS; i++)
        copy->in[i] = copy_of(copier, node->in[i]);
    return copy;
}

static enum hslab_status copy_expressions(struct hslab_table *table, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_graph *graph = table->graph;
    struct copier copier = {.pool = table->pool};
    copier.originals = hslab_alloc(&local, graph->nodes, sizeof(void *), err);
    if (!copier.originals)
        return HSLAB_FAILED;
    if (HSLAB_NEW(table->pool, copier.copies, graph->nodes, err) ||
        HSLAB_NEW(table->pool, table->graph, 1, err))
        return HSLAB_FAILED;
    *table->graph = *graph;

    table->filter = copy_of(&copier, table->filter);
    for (size_t c = 0; c < table->column_count; c++)
        table->columns[c].expression = copy_of(&copier, table->columns[c].expression);
    for (size_t c = 0; c < table->chosen_count; c++)
        table->chosen[c].expression = copy_of(&copier, table->chosen[c].expression);
    return HSLAB_OK;
}

enum hslab_status hslab_table_copy_for_thread(struct hslab_pool *pool, struct hslab_table *copy,
                                              const struct hslab_table *table,
                                              struct hslab_error *err)
{
    struct hslab_table shared = *table;
    shared.pool = pool;
    if (hslab_table_clone(copy, &shared, err) ||
        HSLAB_NEW(pool, copy->chosen, shared.chosen_count, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < shared.chosen_count; c++)
        copy->chosen[c] = shared.chosen[c];
    return copy->graph ? copy_expressions(copy, err) : HSLAB_OK;
}
