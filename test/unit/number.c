#include "base/number.h"
#include "check.h"

static const char *text_of(struct hslab_type type, const void *value)
{
    static char text[HSLAB_NUMBER_TEXT];
    CHECK(hslab_print_number(text, type, value) == strlen(text));
    return text;
}

int main(void)
{
    /* As Python's repr() prints them. */
    static const char *const shortest[] = {"0.1",
                                           "-0",
                                           "5e-324",
                                           "1e+23",
                                           "5.684341886080802e-14",
                                           "1.7976931348623157e+308",
                                           "2.2250738585072014e-308",
                                           "0.30000000000000004",
                                           "inf",
                                           "nan"};
    static const char *const not_numbers[] = {"", "1.2.3", "0x10", "1e999", "12abc", "d", "1,5"};
    double value;
    size_t bytes;
    for (size_t i = 0; i < HSLAB_LENGTH(shortest); i++)
        CHECK(hslab_parse_real(shortest[i], &value) &&
              !strcmp(text_of(HSLAB_F64, &value), shortest[i]));
    for (size_t i = 0; i < HSLAB_LENGTH(not_numbers); i++)
        CHECK(!hslab_parse_real(not_numbers[i], &value));
    CHECK(!strcmp(text_of(HSLAB_F32, &(float){0.1F}), "0.1"));
    CHECK(!strcmp(text_of((struct hslab_type){HSLAB_INT, 1}, &(int8_t){-128}), "-128"));

    for (size_t i = 0; i < 100000; i++) {
        const uint64_t bits = hslab_random(1, i);
        float single;
        memcpy(&value, &bits, sizeof value);
        memcpy(&single, &bits, sizeof single);
        CHECK(isnan(value) || strtod(text_of(HSLAB_F64, &value), NULL) == value);
        CHECK(isnan(single) || strtof(text_of(HSLAB_F32, &single), NULL) == single);
    }

    CHECK(hslab_parse_bytes("1.5GiB", &bytes) && bytes == 3 * HSLAB_GIB / 2);
    CHECK(!hslab_parse_bytes("-1K", &bytes) && !hslab_parse_bytes("4Q", &bytes));
    CHECK(!hslab_parse_count("18446744073709551616", &bytes) && !hslab_parse_count("-1", &bytes));
    CHECK(!hslab_alloc(&pool, SIZE_MAX / 2, 4, &err) && strstr(err.text, "out of memory"));
    return 0;
}
