#include "format/sky/set_table.h"

struct hslab_set_dataset hslab_set_dataset(enum hslab_set_column column, size_t sets, size_t lmax)
{
    const struct hslab_type text = {.kind = HSLAB_STRING};
    const struct hslab_type letter = {.kind = HSLAB_STRING, .size = 1};
    const struct hslab_set_dataset datasets[HSLAB_SET_COLUMNS] = {
        [HSLAB_SET_NAME] = {"/names", text, 1, {sets}},
        [HSLAB_SET_COMPONENTS] = {"/sets/components", HSLAB_I64, 1, {sets}},
        [HSLAB_SET_NSIDE] = {"/sets/nside", HSLAB_I64, 1, {sets}},
        [HSLAB_SET_COORDINATES] = {"/sets/coordinates", letter, 1, {sets}},
        [HSLAB_SET_MASK] = {"/sets/mask", HSLAB_I64, 2, {sets, HSLAB_PARTS}},
        [HSLAB_SET_UNIT] = {"/sets/unit", text, 1, {sets}, .optional = true},
        [HSLAB_SET_GROUP] = {"/sets/group", text, 1, {sets}, .optional = true},
        [HSLAB_SET_PURE_B] = {"/sets/pure_b", HSLAB_I64, 1, {sets}, .optional = true},
        [HSLAB_SET_BEAM] = {"/sets/beam", HSLAB_F64, 3, {sets, HSLAB_PARTS, lmax + 1}},
        [HSLAB_SET_MEAN_POWER] =
            {"/sets/mean_power", HSLAB_F64, 2, {sets, lmax + 1}, .optional = true},
    };
    return datasets[column];
}
