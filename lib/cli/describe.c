#include "cli/describe.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"
#include "events/events.h"
#include "mesh/select/selection.h"
#include "sky/sets.h"

static void print_real(const char *before, double value)
{
    char text[HSLAB_NUMBER_TEXT];
    hslab_print_number(text, HSLAB_F64, &value);
    printf("%s%s", before, text);
}

static void describe_columns(const struct hslab_table *table, const char *heading)
{
    size_t width = 0;
    for (size_t c = 0; c < table->chosen_count; c++)
        width = hslab_max(width, strlen(table->chosen[c].name));
    printf("%s:\n", heading);
    for (const struct hslab_column *c = table->chosen; c < table->chosen + table->chosen_count;
         c++) {
        printf("  %-*s  %s", (int)width, c->name,
               c->unreadable ? c->unreadable : hslab_type_name(c->type).text);
        for (size_t axis = 1; axis < c->rank; axis++)
            printf("[%zu]", c->shape[axis]);
        putchar('\n');
    }
}

static void describe_mesh(const struct hslab_mesh *mesh, const struct hslab_table *cells)
{
    static const char *const units[HSLAB_UNITS] = {" cm", " g/cm^3", " s\n"};
    const struct hslab_selection *selection = mesh->selection;
    bool wraps = false;
    printf("shape:");
    for (size_t axis = 0; axis < mesh->dimensions; axis++)
        printf("%c%" PRId64, axis ? ',' : ' ', mesh->levels[0].cells[axis]);
    printf("\ndomain:");
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        print_real(axis ? "," : " ", mesh->left[axis]);
        print_real(":", mesh->right[axis]);
    }
    printf("\nperiodic: ");
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        wraps |= mesh->periodic[axis];
        if (mesh->periodic[axis])
            putchar("xyz"[axis]);
    }
    puts(wraps ? "" : "none");
    if (*mesh->labels)
        printf("axes: %s\n", mesh->labels);
    for (size_t unit = 0; unit < HSLAB_UNITS && *mesh->units != 0; unit++) {
        print_real(unit ? ", " : "units: ", mesh->units[unit]);
        fputs(units[unit], stdout);
    }
    if (*mesh->units == 0)
        printf("units: not recorded\n");
    printf("levels: %zu\nblocks: %zu\nchunks: %zu\ncells: %zu\n", mesh->level_count,
           selection->count,
           selection->count ? selection->chunk_of[selection->blocks[selection->count - 1]] -
                                  selection->chunk_of[selection->blocks[0]] + 1
                            : 0,
           cells->rows);
    if (mesh->particles)
        printf("particles: %zu\n", mesh->particles);
    if (mesh->ghost_width)
        printf("halo: %zu\n", mesh->ghost_width);
    describe_columns(cells, "fields");
    printf("derived:");
    for (size_t c = mesh->field_count; c < cells->column_count; c++)
        if (cells->columns[c].derived)
            printf(" %s", cells->columns[c].name);
    putchar('\n');
}

static void describe_events(const struct hslab_events *events)
{
    const struct hslab_event_source *source = events->sources;
    size_t width = 0;
    printf("layout: %s\nkeys: %s\n", hslab_layout_names[source->layout], events->key_list);
    if (events->source_count == 1 && source->event_count >= 0)
        printf("events: %.0f\nfiles: %zu\n", source->event_count, 1 + source->companion_count);
    for (size_t p = 0; p < events->product_count; p++)
        width = hslab_max(width, strlen(events->products[p].name));
    puts("products:");
    for (const struct hslab_product *p = events->products;
         p < events->products + events->product_count; p++)
        if (p->wanted && p->table.chosen_count)
            printf("  %-*s  %zu rows, %zu columns\n", (int)width, p->name, p->table.rows,
                   p->table.chosen_count);
}

static void describe_sky(const struct hslab_sky *sky)
{
    static const char *const stokes[] = {"", "I", "QU", "IQU"}, *const harmonic[] = {"", "T", "EB",
                                                                                     "TEB"};
    puts("sets:");
    for (const struct hslab_set *set = sky->sets; set < sky->sets + sky->count; set++)
        if (set->form == HSLAB_MAP)
            printf("  %s  %s map, nside %zu\n", set->name, stokes[set->components], set->nside);
        else
            printf("  %s  %s coefficients, lmax %zu, mmax %zu\n", set->name,
                   harmonic[set->components], set->lmax, set->mmax);
}

enum hslab_status hslab_describe(struct hslab_pool *pool, struct hslab_input *input,
                                 struct hslab_error *err)
{
    const struct hslab_manifest *manifest = &input->manifest;
    struct hslab_sky sky = {0};
    struct hslab_events events = {pool, manifest->sources, manifest->source_count};
    if (manifest->kind == HSLAB_EVENTS && hslab_events_load(&events, err))
        return HSLAB_FAILED;
    if (manifest->kind == HSLAB_SKY && hslab_sky_open(pool, &sky, manifest, err))
        return HSLAB_FAILED;
    printf("kind: %s\nformat: %s\n", hslab_kind_names[manifest->kind], manifest->format);
    if (manifest->kind == HSLAB_SKY) {
        describe_sky(&sky);
    } else if (input->mesh) {
        describe_mesh(input->mesh, input->table);
    } else if (manifest->kind == HSLAB_EVENTS) {
        describe_events(&events);
    } else {
        printf("rows: %zu\n", input->table->rows);
        describe_columns(input->table, "columns");
    }
    /* The last line is this command's own. */
    for (size_t i = 0; i + 1 < manifest->history.count; i++)
        printf("%s  %s\n", i ? "" : "history:\n", manifest->history.items[i]);
    return HSLAB_OK;
}
