#include "daemon/learn/rehearsal.h"

#include "daemon/learn/lesson.h"

/* Whether a past row is from before a scaler restarted, or was a glitch. */
static bool is_outdated(const struct model *model, const struct memory *memory)
{
    const struct row *row = &memory->row;
    double farthest =
        options_scale_label(&model->options) ? gauge_distance(&model->label, memory->label) : 0;
    for (uint32_t i = 0; model->options.scale && i < row->count; i++)
        farthest =
            greater(scaler_distance(&model->features, row_slot(row, i), row->values[i]), farthest);
    return farthest > SCALER_BOUND;
}

enum { LATE_PACE = 2 }; /* the most rehearsals that one row earns */

uint32_t rehearsals_at_most(const struct model *model)
{
    return model->options.replay > 0 ? model->options.replay : LATE_PACE + 1; /* one saved up */
}

/* A young kernel model rehearses a row for every two new ones, and then ever more seldom. Late
 * labels leave its quick heads little to go on, so then the past matters more. */
static uint32_t rehearsals(struct model *model, bool late)
{
    if (model->options.replay > 0)
        return model->options.replay;
    if (!options_self_tuning(&model->options) || model->reservoir->count < 20)
        return 0;
    model->state.rehearsals_due +=
        (late ? LATE_PACE : 0.5) * lesser(1, 3000 / (double)(model->state.steps + 1));
    uint32_t due = (uint32_t)model->state.rehearsals_due;
    model->state.rehearsals_due -= due;
    return due;
}

/* In the caller's units. Follows an evaluation. */
static double wander_of(const struct model *model, const struct workspace *work)
{
    return model_is_linear(model) ? 0 : work->wander * model_label_scale(model);
}

static bool is_contradicted(const struct model *model, const struct lesson *lesson,
                            const struct workspace *work)
{
    return model->options.task == TASK_REGRESS && model->options.loss == LOSS_SQUARED &&
           fabs(lesson->target - work->scores[0]) > 4 * lesson->typical_error;
}

/* Kaczmarz solves for every row that it keeps; a kernel passes over those that no longer fit. */
static void go_over(struct model *model, const struct memory *memory, struct workspace *work)
{
    bool choosy = !model_is_linear(model);
    if (choosy && is_outdated(model, memory))
        return;
    model_evaluate(model, &memory->row, work);
    double label = memory->label;
    if (model->options.task == TASK_REGRESS)
        label += wander_of(model, work) - memory->wander;
    struct lesson lesson = lesson_for(model, label, memory->weight, work);
    struct error diverged; /* the next fresh row will report it */
    lesson.replayed = true;
    if (!choosy || !is_contradicted(model, &lesson, work))
        model->learner->class->update(model->learner, &memory->row, &lesson, work, &diverged);
}

void rehearse(struct model *model, struct memory fresh, bool late, struct workspace *work)
{
    fresh.wander = wander_of(model, work);
    if (model->options.replay > 0)
        fresh.norm = work->simd->norm(fresh.row.count, work->z) + model->options.bias;
    reservoir_offer(model->reservoir, &fresh, model_memory(model));
    for (uint32_t left = rehearsals(model, late); left > 0 && model->reservoir->count > 0; left--)
        go_over(model, reservoir_draw(model->reservoir, model->learner->features), work);
}
