#include "particle/deposit/window.h"

#include "particle/deposit/deposit.h"
#include "table/expr/node.h"

/* An expression that takes more steps than this to go through is not taken for linear. */
#define MOST_VISITS 10000

/* How an expression depends on the deposited fields. */
struct dependence {
    enum { CONSTANT, LINEAR, OTHER } kind;
    struct hslab_deposit_note note; /* if it is linear */
};

struct walk {
    const struct hslab_mesh *mesh;
    double cells; /* a note holds only for the whole grid that it was written on */
    size_t visits;
    bool met_note; /* a field that has one was visited */
};

static struct dependence of_node(struct walk *walk, const struct hslab_node *node);

static struct dependence of_column(struct walk *walk, const struct hslab_column *column)
{
    if (column->expression)
        return of_node(walk, column->expression);

    /* An alias has the index of the column that it stands for. */
    const struct hslab_mesh *mesh = walk->mesh;
    const struct hslab_column *original = &mesh->table->columns[column->index];
    if (original->derived && strcmp(original->name, "cell_volume") == 0)
        return (struct dependence){.kind = CONSTANT};

    const size_t f = HSLAB_INDEX_OF(original->name, mesh->fields, mesh->field_count);
    if (f == mesh->field_count || mesh->fields[f].deposit.cells != walk->cells)
        return (struct dependence){.kind = OTHER};
    walk->met_note = true;
    return (struct dependence){.kind = LINEAR, .note = mesh->fields[f].deposit};
}

/* A sum keeps the window that its terms share, but its shot noise is no longer known. */
static struct dependence of_sum(struct dependence a, struct dependence b)
{
    if (a.kind == LINEAR && b.kind == LINEAR && a.note.reach != b.note.reach)
        return (struct dependence){.kind = OTHER};
    struct dependence sum = a.kind == LINEAR ? a : b;
    sum.note.shot_noise = NAN;
    sum.note.squares = NAN;
    return sum;
}

/* Scaling changes nothing in a contrast. */
static struct dependence scaled(struct dependence term)
{
    term.note.squares = NAN;
    return term;
}

static struct dependence of_node(struct walk *walk, const struct hslab_node *node)
{
    const struct dependence other = {.kind = OTHER};
    if (++walk->visits > MOST_VISITS)
        return other;
    if (node->code == HSLAB_COLUMN_NODE)
        return of_column(walk, &node->column);

    struct dependence in[HSLAB_MOST_ARGUMENTS] = {0};
    size_t linear = 0;
    bool has_other = false;
    for (size_t i = 0; i < HSLAB_MOST_ARGUMENTS && node->in[i]; i++) {
        in[i] = of_node(walk, node->in[i]);
        has_other |= in[i].kind == OTHER;
        linear += in[i].kind == LINEAR ? 1 : 0;
    }

    if (has_other)
        return other;
    if (linear == 0)
        return (struct dependence){.kind = CONSTANT};
    if (node->code == HSLAB_ADD || node->code == HSLAB_SUBTRACT)
        return of_sum(in[0], in[1]);
    if (node->code == HSLAB_MULTIPLY && linear == 1)
        return scaled(in[0].kind == LINEAR ? in[0] : in[1]);
    if (node->code == HSLAB_NEGATE || (node->code == HSLAB_DIVIDE && in[1].kind == CONSTANT))
        return scaled(in[0]);
    return other;
}

/* Whether a grid came from a deposit, and has not been cut since. */
static bool was_deposited(const struct walk *walk)
{
    const struct hslab_constant *cells =
        hslab_find_constant(&walk->mesh->facts, HSLAB_DEPOSITED_CELLS);
    return cells && !cells->conflict && cells->value == walk->cells;
}

enum hslab_status hslab_find_window(struct hslab_deposit_note *note, const struct hslab_mesh *mesh,
                                    const struct hslab_column *column, enum hslab_window given,
                                    struct hslab_error *err)
{
    const struct hslab_box domain = hslab_mesh_domain(mesh, 0);
    struct walk walk = {.mesh = mesh, .cells = (double)hslab_box_volume(&domain)};
    const struct dependence dependence = of_column(&walk, column);
    *note = (struct hslab_deposit_note){.shot_noise = NAN, .squares = NAN};
    if (dependence.kind == LINEAR)
        *note = dependence.note;

    if (given != HSLAB_WINDOW_AUTO) {
        note->reach = (size_t)given - HSLAB_WINDOW_NONE;
        return HSLAB_OK;
    }
    if (dependence.kind != OTHER || !(walk.met_note || was_deposited(&walk)))
        return HSLAB_OK;
    return hslab_fail(err,
                      "%s: %s is made from a deposit, but it is not known whether it has the "
                      "deposit's window; give --window none, ngp, cic or tsc",
                      mesh->name, column->name);
}
