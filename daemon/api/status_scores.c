#include "daemon/api/status.h"
#include "daemon/learn/measure.h"
#include "proto/pack.h"

static void pack_score(const struct model *model, const struct tally *tally,
                       enum contestant contestant, struct buffer *out)
{
    static const char *const measures[][2] = {
        [TASK_REGRESS] = {"rmse", "mae"},
        [TASK_CLASSIFY] = {"error_rate", "log_loss"},
    };
    pack_map(out, 2);
    for (int i = 0; i < 2; i++) {
        pack_string(out, measures[model->options.task][i]);
        pack_number_or_nil(out, model_measure(model, tally, contestant, i));
    }
}

static void pack_scores(const struct model *model, struct tally tally, const char *own_key,
                        const char *baselines_key, struct buffer *out)
{
    pack_string(out, own_key);
    pack_score(model, &tally, CONTESTANT_MODEL, out);
    pack_string(out, baselines_key);
    pack_map(out, 2);
    pack_string(out, model->options.task == TASK_REGRESS ? "mean" : "majority");
    pack_score(model, &tally, CONTESTANT_USUAL, out);
    pack_string(out, "last_value");
    pack_score(model, &tally, CONTESTANT_LAST, out);
}

size_t status_pack_scores(const struct model *model, struct buffer *out)
{
    pack_scores(model, score_overall(&model->score), "score", "baselines", out);
    pack_scores(model, score_recent(&model->score), "recent", "recent_baselines", out);
    return 4;
}
