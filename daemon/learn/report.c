#include "daemon/learn/report.h"

#include "daemon/learn/advice.h"
#include "daemon/learn/input/classes.h"
#include "daemon/learn/measure.h"
#include "proto/pack.h"

enum { MERIT_FIELDS = 8 };

static void pack_figure(const char *key, double figure, struct buffer *out)
{
    pack_string(out, key);
    pack_number_or_nil(out, figure);
}

static void pack_merit(struct merit merit, struct buffer *out)
{
    pack_string(out, "ranked");
    pack_count(out, (uint64_t)merit.rows);
    pack_figure("auc", merit.auc, out);
    pack_figure("average_precision", merit.average_precision, out);
    pack_figure("predicted_rate", merit.predicted_rate, out);
    pack_figure("observed_rate", merit.observed_rate, out);
    pack_string(out, "flagged");
    pack_count(out, (uint64_t)merit.flagged);
    pack_figure("precision", merit.precision, out);
    pack_figure("recall", merit.recall, out);
}

/* Opens a map with room for that many `more` entries. */
static void pack_score(const struct model *model, const struct tally *tally,
                       enum contestant contestant, size_t more, struct buffer *out)
{
    static const char *const measures[][2] = {
        [TASK_REGRESS] = {"rmse", "mae"},
        [TASK_CLASSIFY] = {"error_rate", "log_loss"},
    };
    pack_map(out, 2 + more);
    for (int i = 0; i < 2; i++)
        pack_figure(measures[model->options.task][i], model_measure(model, tally, contestant, i),
                    out);
}

static void pack_scores(const struct model *model, bool recent, struct buffer *out)
{
    struct tally tally = recent ? score_recent(&model->score) : score_overall(&model->score);
    bool binary = model->classes.count == 2;
    pack_string(out, recent ? "recent" : "score");
    pack_score(model, &tally, CONTESTANT_MODEL, binary ? MERIT_FIELDS : 0, out);
    if (binary)
        pack_merit(model_merit(model, recent), out);
    pack_string(out, recent ? "recent_baselines" : "baselines");
    pack_map(out, 2);
    pack_string(out, model->options.task == TASK_REGRESS ? "mean" : "majority");
    pack_score(model, &tally, CONTESTANT_USUAL, 0, out);
    pack_string(out, "last_value");
    pack_score(model, &tally, CONTESTANT_LAST, 0, out);
}

/* The value comes next. */
static void begin_suggestion(const char *option, const char *reason, struct buffer *out)
{
    pack_map(out, 3);
    pack_string(out, "option");
    pack_string(out, option);
    pack_string(out, "reason");
    pack_string(out, reason);
    pack_string(out, "value");
}

static void pack_suggestions(const struct model *model, struct buffer *out)
{
    bool favours_log = advice_favours_log(model);
    double cutoff = advice_cutoff(model);
    pack_string(out, "suggestions");
    pack_array(out, (size_t)favours_log + (size_t)!isnan(cutoff));
    if (favours_log) {
        begin_suggestion("transform",
                         "the label is never negative, and its errors grow with its size", out);
        pack_string(out, "log");
    }
    if (!isnan(cutoff)) {
        begin_suggestion("cutoff", "it would flag the rare class about as often as that occurs",
                         out);
        pack_number(out, cutoff);
    }
}

size_t report_pack(const struct model *model, struct buffer *out)
{
    pack_scores(model, false, out);
    pack_scores(model, true, out);
    pack_suggestions(model, out);
    if (model->classes.count != 2)
        return 5;
    pack_string(out, "positive_class");
    classes_pack(&model->classes, model_positive_class(model), out);
    return 6;
}
