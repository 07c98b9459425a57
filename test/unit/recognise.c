/* The surest format reads a file, wherever it stands in the list, and a tie is refused. */
#include "check.h"

#include "format/recognise.h"

static enum hslab_match say_no(const struct hslab_evidence *evidence)
{
    (void)evidence;
    return HSLAB_NO_MATCH;
}

static enum hslab_match say_generic(const struct hslab_evidence *evidence)
{
    (void)evidence;
    return HSLAB_MATCH_GENERIC;
}

static enum hslab_match say_signature(const struct hslab_evidence *evidence)
{
    (void)evidence;
    return HSLAB_MATCH_SIGNATURE;
}

static const struct hslab_format other = {.name = "other", .recognise = say_no};
static const struct hslab_format vague = {.name = "vague", .recognise = say_generic};
static const struct hslab_format hazy = {.name = "hazy", .recognise = say_generic};
static const struct hslab_format sure = {.name = "sure", .recognise = say_signature};

int main(void)
{
    struct hslab_file file = {.name = "data", .data = "content", .size = 7};
    const struct hslab_evidence evidence = {.file = &file};
    const struct hslab_format *found;

    const struct hslab_format *const all[] = {&other, &vague, &hazy, &sure};
    for (size_t start = 0; start < 4; start++) {
        const struct hslab_format *rotated[5] = {NULL};
        for (size_t i = 0; i < 4; i++)
            rotated[i] = all[(start + i) % 4];
        CHECK(!hslab_recognise(&found, rotated, &evidence, &err));
        CHECK(found == &sure);
    }

    const struct hslab_format *const tied[] = {&vague, &other, &hazy, NULL};
    CHECK(hslab_recognise(&found, tied, &evidence, &err));
    CHECK(strstr(err.text, "data: could be read as vague or as hazy") != NULL);

    const struct hslab_format *const none[] = {&other, NULL};
    CHECK(hslab_recognise(&found, none, &evidence, &err));
    CHECK(strstr(err.text, "not a format that hslab knows") != NULL);
    return 0;
}
