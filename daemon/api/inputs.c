#include "daemon/api/inputs.h"

#include "daemon/learn/input/slots.h"
#include "proto/pack.h"

enum { MOST_SLOTS = 4096, MOST_FEATURES = 100, MOST_CATEGORIES = 50 };

/* The feature that each of a model's first slots belongs to. */
struct survey {
    const struct model *model;
    uint32_t count, owners[MOST_SLOTS];
};

/* A feature that users give, and not a category or an earlier label. */
static bool is_input(const struct survey *survey, uint32_t slot)
{
    return text_is_utf8(names_get(&survey->model->encoder.names, slot));
}

static void pack_categories(const struct survey *survey, uint32_t feature, struct buffer *out)
{
    uint32_t slots[MOST_CATEGORIES], count = 0;
    for (uint32_t slot = feature + 1; slot < survey->count && count < MOST_CATEGORIES; slot++)
        if (survey->owners[slot] == feature)
            slots[count++] = slot;
    pack_string(out, "categories");
    pack_array(out, count);
    for (uint32_t i = 0; i < count; i++) {
        struct text category;
        slots_split_name(names_get(&survey->model->encoder.names, slots[i]), &category);
        pack_text(out, category);
    }
}

static bool knows_mean(const struct model *model, uint32_t slot)
{
    return model->options.scale && model->features.centred && slot < model->learner->features &&
           scaler_count(&model->features, slot) > 0;
}

static void pack_feature(const struct survey *survey, uint32_t slot, struct buffer *out)
{
    const struct model *model = survey->model;
    struct text name = names_get(&model->encoder.names, slot);
    bool categorical = encoder_has_categories(&model->encoder, slot);
    pack_map(out, 1 + (size_t)(categorical || knows_mean(model, slot)));
    pack_string(out, "name");
    pack_text(out, name);
    if (categorical && encoder_is_date(&model->encoder, name)) {
        pack_string(out, "date");
        pack_bool(out, true);
    } else if (categorical) {
        pack_categories(survey, slot, out);
    } else if (knows_mean(model, slot)) {
        pack_string(out, "mean");
        pack_number(out, model->features.scaling.mean[slot]);
    }
}

void inputs_pack(const struct model *model, struct buffer *out)
{
    const struct names *names = &model->encoder.names;
    struct survey survey = {model, names->count < MOST_SLOTS ? names->count : MOST_SLOTS, {0}};
    uint32_t features[MOST_FEATURES + 1], count = 0;
    for (uint32_t slot = 0; slot < survey.count; slot++) {
        survey.owners[slot] = slots_feature_of(names, slot);
        if (count <= MOST_FEATURES && is_input(&survey, slot))
            features[count++] = slot;
    }
    pack_string(out, "more_features");
    pack_bool(out, count > MOST_FEATURES || names->count > MOST_SLOTS);
    count -= count > MOST_FEATURES;
    pack_string(out, "features");
    pack_array(out, count);
    for (uint32_t i = 0; i < count; i++)
        pack_feature(&survey, features[i], out);
}
