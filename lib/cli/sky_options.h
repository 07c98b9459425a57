/* The options of the tools that analyse maps. */
#pragma once

#include "cli/main.h"
#include "sky/analysis/params.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): offsetof() takes no parentheses around a member */
/* Rows for a table of options. params is a struct hslab_analysis_params in the tool's settings. */
#define HSLAB_ANALYSIS_OPTIONS(params)                                                             \
    {"lmax", HSLAB_OPTION_COUNT, "L", HSLAB_SETTING(params.lmax),                                  \
     "the highest multipole (3 nside - 1)"},                                                       \
        {"mmax", HSLAB_OPTION_COUNT, "M", HSLAB_SETTING(params.mmax), "the highest order (lmax)"}, \
        {"iter", HSLAB_OPTION_COUNT, "N", HSLAB_SETTING(params.iterations),                        \
         "iterations of the analysis (3)"},                                                        \
        {"ring-weights", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(params.ring_weights),              \
         "use HEALPix's ring weights"},                                                            \
        {"remove", HSLAB_OPTION_CHOICE, "none|monopole|dipole", HSLAB_SETTING(params.removal),     \
         "what to fit and subtract from I (none)"},                                                \
        {"mask", HSLAB_OPTION_TEXT, "FILE", HSLAB_SETTING(params.mask),                            \
         "multiply maps by this one"},                                                             \
        {"pure-b", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(params.pure_b),                          \
         "keep E from leaking into B; needs a smooth mask"},                                       \
    {                                                                                              \
        "gangs", HSLAB_OPTION_POSITIVE, "G", HSLAB_SETTING(params.gangs),                          \
            "divide ranks and sets into G gangs (1)"                                               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
