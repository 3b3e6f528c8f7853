#include "tests/unit/support/stream.h"

#include <math.h>

enum { SAMPLES_BETWEEN_CLASSES = 6, SAMPLES_UNTIL_FULL_WIDTH = 24 };

static bool one_in(struct stream *stream, uint32_t odds)
{
    return chance_below(&stream->chance, odds) == 0;
}

static uint32_t choose_features(struct stream *stream)
{
    for (uint32_t i = 0; i < stream->width; i++)
        stream->features[i] = i;
    if (stream->layout != LAYOUT_SHUFFLED)
        return stream->width;
    uint32_t open = 1 + stream->width * stream->drawn / SAMPLES_UNTIL_FULL_WIDTH;
    open = open < stream->width ? open : stream->width;
    uint32_t count = 1 + chance_below(&stream->chance, open);
    chance_pick(&stream->chance, stream->features, open, count);
    return count;
}

/* Classes come in the order of their numbers, so a model numbers them the same. */
static double class_for(struct stream *stream, double signal, double weight)
{
    uint32_t known = stream->classes_drawn;
    if (known < stream->classes && stream->drawn >= known * SAMPLES_BETWEEN_CLASSES) {
        stream->classes_drawn += weight > 0;
        return known;
    }
    return floor(known / (1 + exp(-3 * signal)));
}

static void roughen(struct stream *stream, struct example *example)
{
    static const char *const categories[] = {"red", "green", "blue", "grey"};
    for (uint32_t i = 0; i < example->count; i++) {
        uint32_t feature = stream->features[i];
        double glitch = one_in(stream, 200) ? 1e4 : 1;
        stream->values[i] = (stream->values[i] * glitch + feature % 3) * pow(10, feature % 7) / 100;
    }
    if (example->features)
        example->category = categories[chance_below(&stream->chance, COUNT_OF(categories))];
    if (stream->classes == 0)
        example->label = RAW_LABEL_OFFSET + RAW_LABEL_UNIT * example->label;
}

struct example stream_next(struct stream *stream)
{
    struct example example = example_dense(choose_features(stream), stream->values, 0);
    double signal = 0.2 + 0.1 * chance_normal(&stream->chance);
    for (uint32_t i = 0; i < example.count; i++) {
        /* Rounded to a float, so that packing loses nothing. */
        double value = (float)(chance_uniform(&stream->chance, -1.7, 1.7) / sqrt(stream->width));
        signal += cos(stream->features[i]) * value;
        stream->values[i] = one_in(stream, 16) ? NAN : value;
    }
    if (stream->weighted)
        example.weight = one_in(stream, 10) ? 0 : chance_uniform(&stream->chance, 0.25, 2);
    example.label = stream->classes ? class_for(stream, signal, example.weight) : signal;
    example.features = stream->layout == LAYOUT_SHUFFLED ? stream->features : NULL;
    example.packed = stream->layout == LAYOUT_PACKED;
    if (stream->raw)
        roughen(stream, &example);
    stream->drawn++;
    return example;
}

const char *stream_task(const struct stream *stream)
{
    return stream->classes ? "classify" : "regress";
}
