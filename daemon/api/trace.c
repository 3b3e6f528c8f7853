#include "daemon/api/trace.h"

enum { FIRST_WIDTH = 10 };

/* The absolute errors or log losses, which no two histories share. */
static double telling_sum(const struct tally *tally)
{
    return tally->sums[CONTESTANT_MODEL][1];
}

void trace_leave(struct trace *trace, const struct model *model, int64_t time)
{
    trace->left.seen = model->state.seen;
    trace->left.time = time;
    trace->left.errors[0] = telling_sum(&model->score.state.current);
    trace->left.errors[1] = telling_sum(&model->score.state.previous);
}

bool trace_follows(const struct trace *trace, const struct model *model)
{
    return trace->left.seen == model->state.seen &&
           trace->left.errors[0] == telling_sum(&model->score.state.current) &&
           trace->left.errors[1] == telling_sum(&model->score.state.previous);
}

static void note_score(struct trace *trace, const struct model *model)
{
    uint64_t room = trace->width - (uint64_t)trace->stretches[trace->closed].count;
    trace->scored = model->score.state.count;
    trace->window = model->score.state.current;
    trace->due = model->state.seen + (room < SCORE_WINDOW / 4 ? room : SCORE_WINDOW / 4);
}

void trace_start(struct trace *trace, const struct model *model)
{
    trace->start = model->state.seen;
    trace->closed = 0;
    trace->width = FIRST_WIDTH;
    trace->outcomes_noted = 0;
    trace->stretches[0] = (struct stretch){0};
    note_score(trace, model);
    trace_leave(trace, model, 0);
}

static void add_growth(struct stretch *stretch, const struct tally *now, const struct tally *then)
{
    stretch->count += now->count - then->count;
    for (int contestant = 0; contestant < CONTESTANTS; contestant++)
        stretch->errors[contestant] += now->sums[contestant][0] - then->sums[contestant][0];
}

static void merge_pairs(struct trace *trace)
{
    for (size_t i = 0; i < TRACE_STRETCHES / 2; i++) {
        struct stretch first = trace->stretches[2 * i], both = trace->stretches[2 * i + 1];
        both.count += first.count;
        for (int contestant = 0; contestant < CONTESTANTS; contestant++)
            both.errors[contestant] += first.errors[contestant];
        trace->stretches[i] = both;
    }
    trace->closed = TRACE_STRETCHES / 2;
    trace->width *= 2;
}

/* The score's windows are read, and not its totals, in which one wild label would drown all that
 * came after it. Should more than one window have ended meanwhile, only the last is taken. */
static void add_errors(struct trace *trace, const struct score *score, struct stretch *stretch)
{
    static const struct tally none;
    double ended = score->state.count - trace->scored + trace->window.count;
    ended = (ended - score->state.current.count) / SCORE_WINDOW;
    if (ended > 0)
        add_growth(stretch, &score->state.previous, ended == 1 ? &trace->window : &none);
    add_growth(stretch, &score->state.current, ended > 0 ? &none : &trace->window);
}

void trace_catch_up(struct trace *trace, const struct model *model)
{
    struct stretch *open = &trace->stretches[trace->closed];
    add_errors(trace, &model->score, open);
    open->seen = model->state.seen;
    open->time = trace->left.time;
    if (!(open->count >= 0 && open->count < (double)trace->width)) {
        if (++trace->closed == TRACE_STRETCHES)
            merge_pairs(trace);
        trace->stretches[trace->closed] = (struct stretch){0};
    }
    note_score(trace, model);
}

void trace_note(struct trace *trace, const struct model *model, const struct prediction *before,
                int64_t time)
{
    if (model->state.steps == 1) { /* that prediction knew nothing, not even the units */
        trace_start(trace, model);
        return;
    }
    trace->outcomes[trace->outcomes_noted++ % TRACE_OUTCOMES] = (struct outcome){
        .seen = model->state.seen,
        .predicted = model->options.task == TASK_REGRESS ? before->value : before->class,
        .label = model->score.state.last,
        .low = before->low,
        .high = before->high,
    };
    if (model->state.seen >= trace->due) {
        trace_leave(trace, model, time);
        trace_catch_up(trace, model);
    }
}
