#include "daemon/learn/model.h"

#include "daemon/learn/challenge.h"
#include "daemon/learn/input/classes.h"
#include "daemon/learn/records/station.h"

uint32_t model_outputs(const struct model *model, uint32_t classes)
{
    return model->options.loss == LOSS_QUANTILE ? model->options.quantiles.count
                                                : loss_outputs(classes);
}

/* For each feature and output. A named kernel has only its centres. */
static bool has_weights(const struct model *model)
{
    return model_is_linear(model) || options_kernel_is(&model->options, KERNEL_LEARNT);
}

static uint32_t widest_row(const struct model *model)
{
    if (!has_weights(model))
        return LIMIT_KERNEL_FEATURES;
    return model->options.sparse ? LIMIT_SPARSE_FEATURES : LIMIT_FEATURES;
}

static bool reserve(struct model *model, uint32_t features, uint32_t classes)
{
    return (!model->options.scale || scaler_reserve(&model->features, features)) &&
           (model->options.task != TASK_REGRESS || interval_reserve(&model->interval, features)) &&
           novelty_reserve(&model->novelty, features) && score_reserve(&model->score, classes) &&
           model->learner->class->reserve(model->learner, features, model_outputs(model, classes));
}

/* Tells the learner of the features and classes that `reserve` made room for. */
static void take_shape(struct model *model)
{
    model->learner->features = model->encoder.names.count;
    model->learner->outputs = model_outputs(model, model->classes.count);
}

static bool start(struct model *model)
{
    const struct options *options = &model->options;
    model->encoder.widest_row = widest_row(model);
    model->encoder.history = options->history;
    model->encoder.history_of_classes = options->task == TASK_CLASSIFY;
    /* Centring would be a bias by another name, and would make a sparse row dense. */
    model->features.centred = !options->sparse && (options->bias || !model_is_linear(model));
    model->features.reluctant = !model_is_linear(model);
    model->label.centred = options->bias;
    /* A line goes on beyond the data, as its weights say; a kernel knows nothing out there. */
    model->features.farthest = model->label.farthest =
        (float)(model_is_linear(model) ? FARTHEST_LINE : SCALER_BOUND);
    model->novelty.capacity = (model_is_linear(model) ? 1 : 4) * CENTRE_BLOCK;
    model->novelty.coarse = model_is_linear(model) && options->scale && model->features.centred;
    calibration_start(&model->state.calibration, options);
    model->learner->class->start(model->learner);

    if (!reserve(model, 0, 0) ||
        (model_memory(model) > 0 && !(model->reservoir = reservoir_new(options->replay > 0))) ||
        (options->history > 0 &&
         !grid_reserve_list(&model->history, options->history * sizeof(double))))
        return false;
    for (uint32_t lag = 0; lag < options->history; lag++)
        grid_doubles(&model->history, 0)[lag] = NAN;
    take_shape(model);
    return true;
}

bool model_rewire(struct model *model, const struct wiring *wiring)
{
    const struct wiring *copy = wiring_copy(wiring);
    if (!copy)
        return false;
    wiring_free(model->wiring);
    model->wiring = copy;
    return true;
}

struct model *model_new(const struct options *options, const struct wiring *wiring)
{
    const struct learner_class *class =
        options_kernel_is(options, KERNEL_LINEAR) ? &linear_class : &kernel_class;
    struct model *model = heap_zeroed(sizeof *model + class->size);
    if (!model)
        return NULL;
    model->options = *options;
    model->learner = (struct learner *)(model + 1);
    *model->learner = (struct learner){.class = class, .options = &model->options};
    if (start(model) && model_rewire(model, wiring))
        return model;
    model_free(model);
    return NULL;
}

void model_free(struct model *model)
{
    if (!model)
        return;
    model->learner->class->release(model->learner);
    encoder_free(&model->encoder);
    names_free(&model->classes);
    scaler_free(&model->features);
    reservoir_free(model->reservoir);
    sources_free(&model->sources);
    station_free(model->station);
    wiring_free(model->wiring);
    buffer_free(&model->origin);
    challenge_end(model);
    pending_free(model->pending);
    grid_free(&model->history);
    score_free(&model->score);
    interval_free(&model->interval);
    novelty_free(&model->novelty);
    heap_free(model);
}

bool model_admit(struct model *model, struct sample *sample, bool new_class, struct workspace *work,
                 struct error *error)
{
    uint32_t classes = model->classes.count + new_class;
    uint32_t affordable = LIMIT_WEIGHTS / model_outputs(model, classes);
    double most = lesser(model->encoder.widest_row, affordable);
    uint32_t room = (uint32_t)lesser(model->learner->features + sample->row.strangers, most);
    if (!reserve(model, room, classes) || !encoder_reserve(&model->encoder, sample, room) ||
        (new_class && !classes_add(&model->classes, &sample->label)))
        return FAIL_MEMORY(error);
    bool admitted = encoder_admit(&model->encoder, sample, room, work, error);
    take_shape(model);
    return admitted;
}

uint64_t model_effort(const struct model *model, uint64_t row_length)
{
    uint64_t update =
        model->learner->class->effort(model->learner, row_length + model->options.history);
    return 30 + 10 * model->options.history + update * (1 + model->options.replay);
}

uint32_t model_positive_class(const struct model *model)
{
    return model->classes.count == 2 && classes_before(&model->classes, 0, 1);
}

static double feature_inverse(const struct model *model, uint32_t slot)
{
    return model->options.scale ? model->features.scaling.inverse[slot] : 1;
}

double model_weight(const struct model *model, uint32_t output, uint32_t slot)
{
    return model_label_scale(model) * linear_weight(model->learner, output, slot) *
           feature_inverse(model, slot);
}

double model_bias(const struct model *model, uint32_t output)
{
    double bias =
        model_label_centre(model) + model_label_scale(model) * linear_bias(model->learner, output);
    for (uint32_t slot = 0; model->options.scale && slot < model->learner->features; slot++)
        bias -= model_weight(model, output, slot) * model->features.scaling.centre[slot];
    return bias;
}

/* The features and classes, which decide the size of all the rest. */
static bool archive_shape(struct model *model, struct archive *archive)
{
    encoder_archive(&model->encoder, archive);
    classes_archive(&model->classes, model->options.task == TASK_CLASSIFY ? LIMIT_CLASSES : 0,
                    archive);
    uint32_t features = model->encoder.names.count, classes = model->classes.count;
    uint64_t weights = (uint64_t)features * model_outputs(model, classes);
    if (!archive_expect(archive, weights <= LIMIT_WEIGHTS) ||
        !archive_holds(archive, has_weights(model) ? weights * sizeof(double) : 0) ||
        !archive_allocated(archive, reserve(model, features, classes)))
        return false;
    take_shape(model);
    return true;
}

/* The parts that serve both tasks keep a class's number as they would a label, in a double. */
static void check_class_numbers(struct model *model, struct archive *archive)
{
    uint32_t classes = model->classes.count;
    archive_below(archive, model->score.state.usual, greater(classes, 1));
    archive_below(archive, model->score.state.last, greater(classes, 1));
    for (uint32_t lag = 0; lag < model->options.history; lag++)
        if (!isnan(grid_doubles(&model->history, 0)[lag]))
            archive_below(archive, grid_doubles(&model->history, 0)[lag], classes);
    for (uint32_t i = 0; model->reservoir && i < model->reservoir->count; i++)
        archive_below(archive, reservoir_get(model->reservoir, i, model->learner->features)->label,
                      classes);
}

static void archive_origin(struct buffer *origin, struct archive *archive)
{
    struct text name = buffer_text(origin);
    if (!archive_text(archive, &name) || !archive_loading(archive) ||
        !archive_expect(archive, name.size <= LIMIT_MODEL_NAME_BYTES && text_is_printable(name)))
        return;
    buffer_append(origin, name.bytes, name.size);
    archive_allocated(archive, !origin->failed);
}

void model_archive(struct model *model, struct archive *archive)
{
    const struct options *options = &model->options;
    if (!archive_shape(model, archive))
        return;
    uint32_t features = model->encoder.names.count, classes = model->classes.count;
    ARCHIVE(archive, model->state);
    archive_below(archive, model->state.rehearsals_due, 1);
    grid_archive(&model->history, options->history > 0, options->history * sizeof(double), archive);
    score_archive(&model->score, classes, archive);
    novelty_archive(&model->novelty, features, archive);
    if (options->task == TASK_REGRESS)
        interval_archive(&model->interval, features, archive);
    if (options->scale)
        scaler_archive(&model->features, features, archive);
    if (options_scale_label(&model->options))
        gauge_archive(&model->label, archive);
    if (model->reservoir)
        reservoir_archive(model->reservoir, model_memory(model), features, archive);
    model->learner->class->archive(model->learner, archive);
    pending_archive(&model->pending, archive);
    sources_archive(&model->sources, archive);
    station_archive(model, archive);
    archive_origin(&model->origin, archive);
    if (archive_loading(archive) && options->task == TASK_CLASSIFY)
        check_class_numbers(model, archive);
}
