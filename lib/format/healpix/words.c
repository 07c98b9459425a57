#include "format/healpix/words.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define MOST_LETTERS 80 /* more than any word in a list has */

static bool is_listed(const char *word, size_t length, const char *list)
{
    while (*list) {
        const size_t listed = strcspn(list, "|");
        if (listed == length && strncasecmp(word, list, length) == 0)
            return true;
        list += list[listed] ? listed + 1 : listed;
    }
    return false;
}

bool hslab_name_has_word(const char *name, const char *list)
{
    while (*name) {
        size_t length = 0;
        while (isalpha((unsigned char)name[length]))
            length++;
        if (is_listed(name, length, list))
            return true;
        name += length > 0 ? length : 1;
    }
    return false;
}

bool hslab_name_spells_with(const char *name, const char *list, const char *affixes)
{
    char letters[MOST_LETTERS];
    size_t length = 0;
    for (const char *c = name; *c && length < MOST_LETTERS; c++) {
        if (isalpha((unsigned char)*c))
            letters[length++] = *c;
    }

    for (size_t cut = 1; cut < length; cut++) {
        const char *tail = letters + cut;
        if (is_listed(letters, cut, affixes) && is_listed(tail, length - cut, list))
            return true;
        if (is_listed(letters, cut, list) && is_listed(tail, length - cut, affixes))
            return true;
    }
    return is_listed(letters, length, list);
}

bool hslab_name_spells(const char *name, const char *list)
{
    return hslab_name_spells_with(name, list, "");
}

bool hslab_name_is_auxiliary(const char *name)
{
    static const char *const words =
        "SIGMA|ERR|ERROR|ERRORS|SERROR|UNC|UNCERTAINTY|STD|STDDEV|"
        "RMS|VAR|VARIANCE|IVAR|COV|COVARIANCE|NOISE|WEIGHT|WEIGHTS|"
        "HIT|HITS|NHITS|HITMAP|NOBS|EXPOSURE|COVERAGE|MASK|TMASK|PMASK|FLAG|FLAGS";
    return hslab_name_has_word(name, words) ||
           hslab_name_spells(name, "NOBS|PIXEL|PIX|IPIX|LON|LAT");
}
