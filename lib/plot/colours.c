#include "plot/colours.h"

#include <strings.h>

#define GREYS "000000 ffffff"

/*
 * The names are matplotlib's. The first four are by Nathaniel Smith, Stefan van der Walt and Eric
 * Firing; cividis by Nunez, Anderton and Renslow; turbo by Anton Mikhailov; coolwarm by Kenneth
 * Moreland; and RdBu by Cynthia Brewer.
 */
static const struct hslab_colour_map maps[] = {
    {"viridis", "440154 481f70 443983 3b528b 31688e 287c8e 21918c 20a486 35b779 5ec962 90d743 "
                "c8e020 fde725"},
    {"magma", "000004 100b2d 2c115f 51127c 721f81 932b80 b73779 d8456c f1605d fc8961 feb078 "
              "fed799 fcfdbf"},
    {"inferno", "000004 110a30 320a5e 57106e 781c6d 9a2865 bc3754 d84c3e ed6925 f98e09 fbb61a "
                "f4df53 fcffa4"},
    {"plasma", "0d0887 3a049a 5c01a6 7e03a8 9c179e b52f8c cc4778 de5f65 ed7953 f89540 fdb42f "
               "fbd524 f0f921"},
    {"cividis", "00224e 003170 2a3f6d 434e6c 575d6d 6a6c71 7d7c78 918b78 a59c74 bcae6c d2c060 "
                "e9d34e fee838"},
    {"turbo", "30123b 434eba 4685fa 28bceb 1ae4b6 55fa76 a4fc3c d9e436 faba39 fb7e21 e4450a "
              "b91e02 7a0403"},
    {"gray", GREYS},
    {"grey", GREYS},
    {"coolwarm",
     "3b4cc0 5470de 6f92f3 8db0fe aac7fd c5d6f2 dddcdc efcebd f7b89c f4987a e7745b "
     "d1493f b40426",
     .diverges = true},
    {"RdBu", "67001f b1182b d6604d f3a481 fddbc7 f6f7f7 d1e5f0 90c4dd 4393c3 2065ab 053061",
     .diverges = true},
};

enum hslab_status hslab_find_colour_map(const struct hslab_colour_map **map, bool *reversed,
                                        const char *name, struct hslab_error *err)
{
    if (!name)
        name = maps[0].name;
    *reversed = hslab_ends_with(name, "_r");
    const size_t length = strlen(name) - (*reversed ? strlen("_r") : 0);
    for (size_t i = 0; i < HSLAB_LENGTH(maps); i++) {
        *map = &maps[i];
        if (strlen(maps[i].name) == length && strncasecmp(name, maps[i].name, length) == 0)
            return HSLAB_OK;
    }
    return hslab_misuse(err,
                        "--colormap is viridis, magma, inferno, plasma, cividis, turbo, gray, "
                        "coolwarm or RdBu, perhaps with _r, and not '%s'",
                        name);
}

const char *hslab_curve_colour(size_t number)
{
    /* Paul Tol's, which people who are colour-blind can tell apart. */
    static const char *const colours[HSLAB_CURVE_COLOURS] = {
        "#4477aa", "#ee6677", "#228833", "#ccbb44", "#66ccee",
        "#aa3377", "#ee7733", "#332288", "#44aa99", "#777777",
    };
    return colours[number % HSLAB_CURVE_COLOURS];
}
