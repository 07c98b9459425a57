#include "plot/ticks.h"

#include <math.h>

#include "plot/dates.h"

#define MOST_LABELS 9
#define GAP 2.0            /* between labels that stand side by side */
#define LINE_SPACING 3.6   /* from one label to that above it */
#define SLANT_SPACING 2.4  /* the same for slanted labels */
#define ROOM_FOR_MINOR 7.0 /* the length of a decade that can show all its multiples */
#define LONGEST_CATEGORY 60

/* Numbers of other magnitudes are written with a power of ten. */
#define LEAST_EXPONENT (-3)
#define GREATEST_EXPONENT 5

struct choice {
    struct hslab_pool *pool;
    struct hslab_ticks *ticks;
    struct hslab_tick_room room;
    double low, high; /* the values at the ends */
    bool powers;      /* a value's place is its logarithm */
};

double hslab_text_width(const char *text)
{
    double width = 0;
    for (const char *c = text; c && *c; c++) {
        const bool continues_character = ((unsigned char)*c & 0xc0) == 0x80;
        if (strchr(" .,:;'!|ijl", *c))
            width += 0.5;
        else if (strchr("frt-()[]/", *c))
            width += 0.65;
        else if (strchr("mwMW%@", *c))
            width += 1.5;
        else if (!continues_character)
            width += *c >= 'A' && *c <= 'Z' ? 1.15 : 1;
    }
    return width;
}

/* The width of a number's label, in which ^{} raises an exponent in smaller type. */
static double number_width(const char *label, bool plain)
{
    if (plain)
        return (double)strlen(label);
    const char *exponent = strchr(label, '^');
    if (!exponent)
        return hslab_text_width(label);
    return hslab_text_width(label) - hslab_text_width(exponent) * 0.2 - 2;
}

static enum hslab_status add_tick(const struct choice *choice, double value, const char *label,
                                  struct hslab_error *err)
{
    struct hslab_ticks *ticks = choice->ticks;
    if (HSLAB_GROW(choice->pool, ticks->items, ticks->count, err))
        return HSLAB_FAILED;
    const double place = choice->powers ? log10(value) : value;
    ticks->items[ticks->count++] = (struct hslab_tick){.place = place, .label = label};
    return HSLAB_OK;
}

/* label is NULL if making it has failed. */
static enum hslab_status add_number(const struct choice *choice, double value, const char *label,
                                    struct hslab_error *err)
{
    if (!label)
        return HSLAB_FAILED;
    choice->ticks->widest = fmax(choice->ticks->widest, number_width(label, choice->room.plain));
    return add_tick(choice, value, label, err);
}

/* The least distance from one of the labels so far to the next. */
static double needed_spacing(const struct choice *choice)
{
    return choice->room.horizontal ? choice->ticks->widest + GAP : LINE_SPACING;
}

/* Write a number down to the digit for 10^last, as one whose first is for 10^first is written. */
static const char *number_label(const struct choice *choice, double value, int first, int last,
                                struct hslab_error *err)
{
    if (value == 0)
        return "0";
    if (first >= LEAST_EXPONENT && first <= GREATEST_EXPONENT)
        return hslab_format(choice->pool, err, "%.*f", last < 0 ? -last : 0, value);
    const int decimals = first > last ? first - last : 0;
    const double mantissa = value / pow(10, first);
    if (choice->room.plain)
        return hslab_format(choice->pool, err, "%.*fe%d", decimals, mantissa, first);
    return hslab_format(choice->pool, err, "%.*f×10^{%d}", decimals, mantissa, first);
}

/* Put ticks at the multiples of a step, which is 1, 2 or 5 times 10^exponent. */
static enum hslab_status list_multiples(const struct choice *choice, double step, int exponent,
                                        struct hslab_error *err)
{
    const double slack = 1e-9; /* an end that is a round number gets its tick, despite rounding */
    const double first = ceil(choice->low / step - slack);
    const double last = floor(choice->high / step + slack);
    const double largest = fmax(fmax(fabs(first), fabs(last)), 1) * step;
    const int magnitude = (int)floor(log10(largest) + slack);

    *choice->ticks = (struct hslab_ticks){0};
    for (int i = 0; i <= MOST_LABELS && first + i <= last; i++) {
        const double value = (first + i) * step;
        const double place = fmin(fmax(value, choice->low), choice->high);
        if (add_number(choice, place, number_label(choice, value, magnitude, exponent, err), err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* If a step has left an axis with no tick, take the first that the step before gave it. */
static void keep_one_tick(const struct choice *choice, struct hslab_ticks finer)
{
    if (choice->ticks->count > 0 || finer.count == 0)
        return;
    *choice->ticks = finer;
    choice->ticks->count = 1;
}

/* Take the least round step that leaves room for the labels, in a length. */
static enum hslab_status even_ticks(const struct choice *choice, double length,
                                    struct hslab_error *err)
{
    static const double multiples[] = {1, 2, 5};
    const double half_range = choice->high / 2 - choice->low / 2; /* the whole could overflow */
    if (!isnormal(half_range / 100))
        return HSLAB_OK;

    const int least = (int)floor(log10(half_range / 5));
    for (int i = 0;; i++) {
        const struct hslab_ticks finer = *choice->ticks;
        const int exponent = least + i / 3;
        const double step = multiples[i % 3] * pow(10, exponent);
        if (list_multiples(choice, step, exponent, err))
            return HSLAB_FAILED;
        keep_one_tick(choice, finer);
        const size_t count = choice->ticks->count;
        const double spacing = length * (step / 2 / half_range);
        if (count <= 1 || (count <= MOST_LABELS && spacing >= needed_spacing(choice)))
            return HSLAB_OK;
    }
}

static bool is_within(const struct choice *choice, double value)
{
    return value >= choice->low && value <= choice->high;
}

/* Label 1, 2 and 5 times each power of ten. */
static enum hslab_status round_ticks(const struct choice *choice, struct hslab_error *err)
{
    const int last = (int)floor(log10(choice->high));
    for (int exponent = (int)floor(log10(choice->low)); exponent <= last; exponent++) {
        for (int digit = 1; digit < 10; digit++) {
            const double value = digit * pow(10, exponent);
            if (!is_within(choice, value))
                continue;
            const bool is_labelled = digit == 1 || digit == 2 || digit == 5;
            const char *label = number_label(choice, value, exponent, exponent, err);
            if (is_labelled ? add_number(choice, value, label, err)
                            : add_tick(choice, value, NULL, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

/* Label the powers of ten whose exponents are multiples of a step. decade is the length of one. */
static enum hslab_status decade_ticks(const struct choice *choice, int step, double decade,
                                      struct hslab_error *err)
{
    const int last_digit = step == 1 && decade >= ROOM_FOR_MINOR ? 9 : 1;
    const int last = (int)floor(log10(choice->high));
    *choice->ticks = (struct hslab_ticks){0};
    for (int exponent = (int)floor(log10(choice->low)); exponent <= last; exponent++) {
        for (int digit = 1; digit <= last_digit; digit++) {
            const double value = digit * pow(10, exponent);
            const bool is_labelled = digit == 1 && exponent % step == 0;
            if (!is_within(choice, value) || (!is_labelled && (decade < 1 || choice->room.plain)))
                continue;
            const char *label = choice->room.plain
                                    ? number_label(choice, value, exponent, exponent, err)
                                    : hslab_format(choice->pool, err, "10^{%d}", exponent);
            if (is_labelled ? add_number(choice, value, label, err)
                            : add_tick(choice, value, NULL, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

static enum hslab_status logarithmic_ticks(const struct choice *choice, struct hslab_error *err)
{
    const double decades = log10(choice->high) - log10(choice->low);
    const double decade = choice->room.length / decades;
    if (decades < 0.8) {
        /* The axis is nearly linear. Even ticks are closest at its high end. */
        const double length = decade * (1 - choice->low / choice->high) / M_LN10;
        return even_ticks(choice, length, err);
    }
    if (decades < 2) {
        if (round_ticks(choice, err))
            return HSLAB_FAILED;
        if (decade * log10(2) >= needed_spacing(choice))
            return HSLAB_OK;
    }

    for (int step = (int)ceil(decades / MOST_LABELS);; step++) {
        if (decade_ticks(choice, step, decade, err))
            return HSLAB_FAILED;
        if (step * decade >= needed_spacing(choice) || step + 1 > decades)
            return HSLAB_OK;
    }
}

/* Take the least round step of the calendar that leaves room for the labels. */
static enum hslab_status date_ticks(const struct choice *choice, const struct hslab_clock *clock,
                                    struct hslab_error *err)
{
    const double seconds = (choice->high - choice->low) * clock->unit;
    for (size_t i = 0;; i++) {
        const struct hslab_date_step step = hslab_round_date_step(i);
        if (seconds > step.seconds * (MOST_LABELS + 1))
            continue;

        const struct hslab_ticks finer = *choice->ticks;
        *choice->ticks = (struct hslab_ticks){0};
        double place = hslab_next_round_date(clock, step, choice->low, choice->high);
        while (!isnan(place)) {
            if (add_number(choice, place, hslab_date_label(choice->pool, clock, step, place, err),
                           err))
                return HSLAB_FAILED;
            place = hslab_next_round_date(clock, step, place, choice->high);
        }
        keep_one_tick(choice, finer);
        const double spacing = choice->room.length * step.seconds / seconds;
        if (choice->ticks->count <= 1 || spacing >= needed_spacing(choice))
            return HSLAB_OK;
    }
}

/* A copy of a name, which ends in dots if it is too long. NULL on failure. */
static const char *shorten(struct hslab_pool *pool, const char *name, struct hslab_error *err)
{
    if (strlen(name) <= LONGEST_CATEGORY)
        return name;
    int length = LONGEST_CATEGORY - (int)strlen("...");
    while (length > 0 && ((unsigned char)name[length] & 0xc0) == 0x80)
        length--; /* to the start of a character */
    return hslab_format(pool, err, "%.*s...", length, name);
}

/* Names are slanted if they must be, and only some are shown if even that leaves no room. */
static enum hslab_status category_ticks(const struct choice *choice, struct hslab_names names,
                                        struct hslab_error *err)
{
    struct hslab_ticks *ticks = choice->ticks;
    for (size_t i = 0; i < names.count; i++) {
        const char *label = shorten(choice->pool, names.items[i], err);
        if (!label || add_tick(choice, (double)i, label, err))
            return HSLAB_FAILED;
        const double width = choice->room.plain ? (double)strlen(label) : hslab_text_width(label);
        ticks->widest = fmax(ticks->widest, width);
    }

    const double spacing = choice->room.length / (choice->high - choice->low);
    ticks->slanted = spacing < ticks->widest + 1 && !choice->room.plain;
    const double needed = ticks->slanted ? SLANT_SPACING : ticks->widest + 1;
    const size_t step = (size_t)ceil(needed / spacing);
    for (size_t i = 0; i < names.count; i++) {
        if (i % step != 0)
            ticks->items[i].label = NULL;
    }
    return HSLAB_OK;
}

/* Longitude rises to the left, as it does on the sky. */
static enum hslab_status longitude_ticks(const struct choice *choice, struct hslab_error *err)
{
    const int step = choice->room.length >= 6 * (3 + GAP) ? 60 : 180;
    for (int degrees = -180; degrees <= 180; degrees += step) {
        const char *label = hslab_format(choice->pool, err, "%d", (degrees + 360) % 360);
        if (add_number(choice, -degrees / 90.0, label, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status latitude_ticks(const struct choice *choice, struct hslab_error *err)
{
    const int step = choice->room.length >= 6 * LINE_SPACING ? 30 : 90;
    for (int degrees = -90; degrees <= 90; degrees += step) {
        const char *label = hslab_format(choice->pool, err, "%d", degrees);
        if (add_number(choice, hslab_mollweide_height(degrees * M_PI / 180), label, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_choose_ticks(struct hslab_pool *pool, struct hslab_ticks *ticks,
                                     const struct hslab_panel_axis *axis,
                                     struct hslab_tick_room room, struct hslab_error *err)
{
    const bool powers = axis->marks == HSLAB_MARK_POWERS;
    const struct choice choice = {
        .pool = pool,
        .ticks = ticks,
        .room = room,
        .low = powers ? pow(10, axis->low) : axis->low,
        .high = powers ? pow(10, axis->high) : axis->high,
        .powers = powers,
    };
    *ticks = (struct hslab_ticks){0};
    if (axis->marks == HSLAB_MARK_CATEGORIES)
        return category_ticks(&choice, axis->categories, err);
    if (axis->marks == HSLAB_MARK_DATES)
        return date_ticks(&choice, &axis->clock, err);
    if (axis->marks == HSLAB_MARK_LONGITUDES)
        return longitude_ticks(&choice, err);
    if (axis->marks == HSLAB_MARK_LATITUDES)
        return latitude_ticks(&choice, err);
    if (axis->log || powers)
        return logarithmic_ticks(&choice, err);
    return even_ticks(&choice, room.length, err);
}
