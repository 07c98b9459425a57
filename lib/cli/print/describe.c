#include "cli/print/describe.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/print/array.h"
#include "cli/print/contents.h"
#include "cli/print/schema.h"
#include "format/events/load.h"
#include "format/sky/open.h"
#include "mesh/select/selection.h"
#include "mesh/space/system.h"

static void describe_table(const struct hslab_table *table)
{
    printf("rows: %zu\n", table->rows);
    hslab_print_box(table);
    hslab_print_facts(&table->facts);
    hslab_print_columns(table, "columns");
}

static void describe_geometry(const struct hslab_mesh *mesh)
{
    printf("shape:");
    for (size_t axis = 0; axis < mesh->dimensions; axis++)
        printf("%s%" PRId64, axis == 0 ? " " : ",", mesh->levels[0].cells[axis]);

    printf("\ndomain:");
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        hslab_print_real(axis == 0 ? " " : ",", mesh->left[axis]);
        hslab_print_real(":", mesh->right[axis]);
    }

    putchar('\n');

    const bool named = mesh->axis[0].name != NULL;
    char letters[4] = "";
    for (size_t axis = 0; axis < mesh->dimensions; axis++)
        if (mesh->periodic[axis])
            letters[strlen(letters)] = "xyz"[axis];
    const struct hslab_axis_list names = hslab_mesh_axis_list(mesh, mesh->periodic);
    const char *periodic = named ? names.text : letters;
    printf("periodic: %s\n", periodic[0] != '\0' ? periodic : "none");

    if (named)
        printf("axes: %s\n", hslab_mesh_axis_list(mesh, NULL).text);
    else if (mesh->labels[0] != '\0')
        printf("axes: %s\n", mesh->labels);
}

/* Only the lines that say how a mesh is unusual. */
static void describe_traits(const struct hslab_mesh *mesh)
{
    const unsigned traits = hslab_mesh_traits(mesh);
    if (traits & HSLAB_CURVED)
        printf("geometry: %s\n", hslab_geometry_title(mesh->geometry));

    if (traits & HSLAB_STRETCHED) {
        bool uneven[3];
        for (size_t axis = 0; axis < 3; axis++)
            uneven[axis] = hslab_axis_is_uneven(&mesh->axis[axis]);
        printf("uneven: %s\n", hslab_mesh_axis_list(mesh, uneven).text);
    }

    if (traits & HSLAB_UNEQUAL_RATIOS) {
        printf("ratios:");
        for (size_t level = 1; level < mesh->level_count; level++)
            for (size_t axis = 0; axis < mesh->dimensions; axis++)
                printf("%s%" PRId64, axis == 0 ? " " : ",",
                       hslab_mesh_ratio_along(mesh, level, axis));
        putchar('\n');
    }
}

/* Name the fields that sit on faces, each with the axes along which it does. */
static void describe_placements(const struct hslab_mesh *mesh)
{
    bool any = false;
    for (size_t f = 0; f < mesh->field_count; f++) {
        const struct hslab_field *field = &mesh->fields[f];
        if (field->lower_faces == 0 || field->lower_faces == HSLAB_NO_ONE_PLACE)
            continue;
        bool on_faces[3];
        for (size_t axis = 0; axis < 3; axis++)
            on_faces[axis] = hslab_field_is_on_faces(field, axis);
        printf("%s %s (%s)", any ? "," : "on lower faces:", field->name,
               hslab_mesh_axis_list(mesh, on_faces).text);
        any = true;
    }
    if (any)
        putchar('\n');
}

static void describe_units(const struct hslab_mesh *mesh)
{
    if (mesh->units[HSLAB_LENGTH_UNIT] == 0) {
        puts("units: not recorded");
        return;
    }
    hslab_print_real("units: ", mesh->units[HSLAB_LENGTH_UNIT]);
    hslab_print_real(" cm, ", mesh->units[HSLAB_DENSITY_UNIT]);
    hslab_print_real(" g/cm^3, ", mesh->units[HSLAB_TIME_UNIT]);
    puts(" s");
}

/* The selected blocks are in order of chunk, and their chunks are numbered without gaps. */
static size_t count_chunks(const struct hslab_selection *selection)
{
    if (selection->count == 0)
        return 0;
    const size_t first = selection->chunk_of[selection->blocks[0]];
    const size_t last = selection->chunk_of[selection->blocks[selection->count - 1]];
    return last - first + 1;
}

static void describe_mesh(const struct hslab_mesh *mesh, const struct hslab_table *cells)
{
    describe_geometry(mesh);
    describe_traits(mesh);
    describe_units(mesh);
    printf("levels: %zu\n", mesh->level_count);
    printf("blocks: %zu\n", mesh->selection->count);
    printf("chunks: %zu\n", count_chunks(mesh->selection));
    printf("cells: %zu\n", cells->rows);
    if (mesh->particles > 0)
        printf("particles: %zu\n", mesh->particles);
    if (mesh->ghost_width > 0)
        printf("halo: %zu\n", mesh->ghost_width);

    hslab_print_facts(&cells->facts);
    hslab_print_columns(cells, "fields");
    describe_placements(mesh);
    printf("derived:");
    for (size_t c = mesh->field_count; c < cells->column_count; c++)
        if (cells->columns[c].derived)
            printf(" %s", cells->columns[c].name);
    putchar('\n');
}

static void describe_events(const struct hslab_events *events)
{
    const struct hslab_event_source *source = &events->sources[0];
    printf("layout: %s\n", source->layout_name);
    printf("keys: %s\n", events->key_list);
    if (events->source_count == 1 && source->event_count >= 0) {
        printf("events: %.0f\n", source->event_count);
        printf("files: %zu\n", 1 + source->companion_count);
    }

    size_t width = 0;
    for (size_t p = 0; p < events->product_count; p++)
        width = hslab_max(width, strlen(events->products[p].name));
    puts("products:");
    for (size_t p = 0; p < events->product_count; p++) {
        const struct hslab_product *product = &events->products[p];
        if (product->wanted && product->table.chosen_count > 0)
            printf("  %-*s  %zu rows, %zu columns\n", (int)width, product->name,
                   product->table.rows, product->table.chosen_count);
    }
}

static void describe_sky(const struct hslab_sky *sky)
{
    /* By the number of components. */
    static const char *const stokes[] = {"", "I", "QU", "IQU"};
    static const char *const harmonic[] = {"", "T", "EB", "TEB"};
    puts("sets:");
    for (size_t s = 0; s < sky->count; s++) {
        const struct hslab_set *set = &sky->sets[s];
        if (set->form == HSLAB_MAP)
            printf("  %s  %s map, nside %zu", set->name, stokes[set->components], set->nside);
        else
            printf("  %s  %s coefficients, lmax %zu, mmax %zu", set->name,
                   harmonic[set->components], set->lmax, set->mmax);
        if (set->unit)
            printf(", in %s", set->unit);
        putchar('\n');
        hslab_print_inferences(&set->facts, "    inferred ");
    }
}

/* The last line of the history is the present command, and is left out. */
static void describe_history(const struct hslab_names *history)
{
    if (history->count > 1)
        puts("history:");
    for (size_t i = 0; i + 1 < history->count; i++)
        printf("  %s\n", history->items[i]);
}

/* Whether a whole HDF5 file, read as one table or mesh, has objects that are no part of that. */
static bool leaves_objects_out(const struct hslab_input *input)
{
    const struct hslab_source *source = &input->manifest.sources[0];
    if (!input->table || source->path || !hslab_has_contents(&input->manifest))
        return false;
    if (input->array)
        return false; /* it lists its own */
    if (input->mesh && input->mesh->tile[0] == 0)
        return false; /* a simulation's other datasets say where its blocks are */

    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_error ignored;
    struct hslab_file *file;
    struct hslab_names members;
    hid_t id;
    if (hslab_file_open(&local, &file, source->name, &ignored) ||
        hslab_file_hdf5(file, &id, &ignored) ||
        hslab_h5_members(&local, &members, id, "/", source->name, &ignored))
        return false;
    for (size_t m = 0; m < members.count; m++) {
        if (!hslab_table_has(input->table, members.items[m]))
            return true;
    }
    return false;
}

enum hslab_status hslab_describe(struct hslab_pool *pool, struct hslab_input *input,
                                 struct hslab_error *err)
{
    /* Open first, so that nothing is printed if that fails. */
    const struct hslab_manifest *manifest = &input->manifest;
    struct hslab_sky sky = {0};
    struct hslab_events events = {
        .pool = pool,
        .operands = manifest->sources,
        .source_count = manifest->source_count,
    };
    if (manifest->kind == HSLAB_EVENTS && hslab_events_load(&events, err))
        return HSLAB_FAILED;
    if (manifest->kind == HSLAB_SKY && hslab_sky_open(pool, &sky, manifest, err))
        return HSLAB_FAILED;

    printf("kind: %s\n", hslab_kind_names[manifest->kind]);
    printf("format: %s\n", manifest->format);
    if (manifest->kind == HSLAB_SKY)
        describe_sky(&sky);
    else if (manifest->kind == HSLAB_EVENTS)
        describe_events(&events);
    else if (input->array)
        hslab_print_array(input->array);
    else if (input->mesh)
        describe_mesh(input->mesh, input->table);
    else
        describe_table(input->table);
    describe_history(&manifest->history);
    if (leaves_objects_out(input))
        return hslab_print_contents(manifest, err);
    return HSLAB_OK;
}
