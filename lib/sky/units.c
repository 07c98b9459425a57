#include "sky/units.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/names.h"
#include "base/size.h"

static const struct {
    const char *name;
    double kelvins;
} temperatures[] = {
    {"K", 1},          {"mK", 1e-3},      {"milliK", 1e-3},  {"uK", 1e-6},
    {"muK", 1e-6},     {"mu K", 1e-6},    {"mu$K", 1e-6},    {"microK", 1e-6},
    {"micro K", 1e-6}, {"\u00b5K", 1e-6}, {"\u03bcK", 1e-6}, {"nK", 1e-9},
};

/* What follows a word such as _CMB at the start of a text, or all the text if it has none. */
static const char *skip_qualifier(const char *text)
{
    static const char *const words[] = {"CMB", "thermodynamic", "thermo"};
    const char *word = text + strspn(text, " _,");
    for (size_t i = 0; i < HSLAB_LENGTH(words); i++) {
        if (strncasecmp(word, words[i], strlen(words[i])) == 0)
            return word + strlen(words[i]);
    }
    return text;
}

/* The kelvins in the unit that starts a text, or 0. Sets *rest to what follows the unit. */
static double read_unit(const char *text, const char **rest)
{
    *rest = text;
    for (size_t i = 0; i < HSLAB_LENGTH(temperatures); i++) {
        if (hslab_starts_with(text, temperatures[i].name)) {
            *rest = skip_qualifier(text + strlen(temperatures[i].name));
            return temperatures[i].kelvins;
        }
    }
    return 0;
}

double hslab_kelvins_in(const char *unit)
{
    const char *rest;
    const double kelvins = read_unit(unit, &rest);
    return *rest == '\0' ? kelvins : 0;
}

static bool starts_with_square(const char *text)
{
    static const char *const signs[] = {"^2", "**2", "2", "\u00b2", "^{2}"};
    for (size_t i = 0; i < HSLAB_LENGTH(signs); i++) {
        if (hslab_starts_with(text, signs[i]))
            return true;
    }
    return false;
}

double hslab_kelvins_in_square(const char *text)
{
    for (const char *at = text; *at; at++) {
        if (at > text && isalnum((unsigned char)at[-1]))
            continue; /* within a word */
        const char *rest;
        const double kelvins = read_unit(at, &rest);
        if (kelvins > 0 && starts_with_square(rest + strspn(rest, ")]$")))
            return kelvins;
    }
    return 0;
}
