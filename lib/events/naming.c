#include "events/naming.h"

#include <ctype.h>
#include <strings.h>

#include "io/file.h"

static const char *const total_words[] = {
    "pot",        "totpot",   "totalpot",   "goodpot",  "protons",   "exposure",  "livetime",
    "live",       "lumi",     "luminosity", "duration", "spills",    "nspills",   "events",
    "nevents",    "nevts",    "evts",       "entries",  "nentries",  "triggers",  "gates",
    "count",      "counts",   "sum",        "sumw",     "sumw2",     "total",     "tot",
    "generated",  "ngen",     "showers",    "nevt",     "nev",       "numevents", "totalevents",
    "sumweights", "nshowers", "npot",       "thrown",   "simulated", "processed", "primaries",
    "nfiles",     "files",
};

static bool is_total_word(const char *word, size_t length)
{
    for (size_t i = 0; i < HSLAB_LENGTH(total_words); i++)
        if (strlen(total_words[i]) == length && strncasecmp(word, total_words[i], length) == 0)
            return true;
    return false;
}

/* A word ends at any other character, or where a capital follows a small letter, as in nEvents. */
static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length])) {
        length++;
        if (islower((unsigned char)text[length - 1]) && isupper((unsigned char)text[length]))
            break;
    }
    return length;
}

bool hslab_names_a_total(const char *name)
{
    while (*name) {
        const size_t length = word_length(name);
        if (is_total_word(name, length))
            return true;
        name += hslab_max(length, 1);
    }
    return false;
}

bool hslab_names_an_event_list(const char *product)
{
    static const char *const names[] = {"spill", "events", "event_table", "event_info"};
    if (hslab_ends_with(product, "subarray/trigger"))
        return true;
    const char *base = hslab_base_name(product);
    return HSLAB_INDEX_OF(base, names, HSLAB_LENGTH(names)) < HSLAB_LENGTH(names);
}
