#include "format/snapshot/particles.h"

#include "base/number.h"
#include "format/columns/constant.h"
#include "table/points/roles.h"

/* For each role, the first of its names that a table has is taken. */
static const struct {
    const char *name;
    enum hslab_role role;
} known_columns[] = {
    {"Coordinates", HSLAB_POSITION},
    {"SubhaloPos", HSLAB_POSITION},
    {"GroupPos", HSLAB_POSITION},
    {"CentreOfPotential", HSLAB_POSITION},      /* EAGLE's subhalos */
    {"GroupCentreOfPotential", HSLAB_POSITION}, /* EAGLE's groups */
    {"Centres", HSLAB_POSITION},                /* SWIFT's groups */
    {"Velocities", HSLAB_VELOCITY},
    {"Velocity", HSLAB_VELOCITY},
    {"SubhaloVel", HSLAB_VELOCITY},
    {"GroupVel", HSLAB_VELOCITY},
    {"Masses", HSLAB_MASS},
    {"Mass", HSLAB_MASS},
    {"DynamicalMasses", HSLAB_MASS}, /* SWIFT's black holes */
    {"SubhaloMass", HSLAB_MASS},
    {"GroupMass", HSLAB_MASS},
    {"ParticleIDs", HSLAB_ID},
    {"TracerID", HSLAB_ID},
    {"GroupIDs", HSLAB_ID},
};

bool hslab_parse_particle_type(const char *path, size_t *type)
{
    static const char *const swift_links[] = {
        "GasParticles",   "DMParticles", "DMBackgroundParticles", "SinkParticles",
        "StarsParticles", "BHParticles", "NeutrinoParticles",
    };
    const char *group = path + strspn(path, "/");
    if (hslab_starts_with(group, "PartType"))
        return hslab_parse_count(group + strlen("PartType"), type);
    *type = HSLAB_INDEX_OF(group, swift_links, HSLAB_LENGTH(swift_links));
    return *type < HSLAB_LENGTH(swift_links);
}

void hslab_assign_snapshot_roles(struct hslab_table *table)
{
    enum hslab_role assigned = HSLAB_NO_ROLE;
    for (size_t i = 0; i < HSLAB_LENGTH(known_columns); i++) {
        const char *name = known_columns[i].name;
        if (known_columns[i].role == assigned || !hslab_table_has(table, name))
            continue;
        assigned = known_columns[i].role;
        hslab_table_assign_role(table, assigned, (struct hslab_role_names){{name}, 1});
    }
}

enum hslab_status hslab_supply_masses(struct hslab_table *table, const char *name, double mass,
                                      struct hslab_meaning meaning, struct hslab_error *err)
{
    if (hslab_table_add_constant(table, name, mass, err))
        return HSLAB_FAILED;
    meaning.role = HSLAB_MASS;
    table->columns[table->column_count - 1].meaning = meaning;

    const struct hslab_inference inference = {.name = name, .value = "from the header's MassTable"};
    return hslab_add_inference(table->pool, &table->facts, inference, err);
}

enum hslab_status hslab_infer_periodic(struct hslab_table *table, struct hslab_error *err)
{
    if (table->period[0] + table->period[1] + table->period[2] == 0)
        return HSLAB_OK;
    const struct hslab_inference inference = {
        .name = "box",
        .value = "periodic, as it has a BoxSize",
        .option = "box-size",
    };
    return hslab_add_inference(table->pool, &table->facts, inference, err);
}
