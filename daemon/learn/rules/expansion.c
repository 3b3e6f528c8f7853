#include "daemon/learn/rules/expansion.h"

#include "daemon/learn/rules/named_kernels.h"

static bool is_learnt(const struct expansion *expansion)
{
    return options_kernel_is(expansion->options, KERNEL_LEARNT);
}

static struct panel centres_of(const struct expansion *expansion)
{
    return dictionary_panel(expansion->dictionary, &expansion->dictionary->coordinates,
                            expansion->dimensions);
}

void expansion_evaluate(const struct expansion *expansion, struct workspace *work)
{
    struct panel centres = centres_of(expansion), coefficients = expansion_coefficients(expansion);
    if (is_learnt(expansion)) {
        work->simd->distances(&centres, work->point, work->distances);
        work->simd->learnt_kernel(centres.columns, work->distances, work->similarity);
    } else {
        named_kernel_row(expansion->options, &centres, work->point, work->similarity, work);
    }
    work->simd->project(&coefficients, work->similarity, work->per_head);
}

/* Even a head that is out of favour counts a little, since it may come back. */
static float importance_of(const struct expansion *expansion, uint32_t head)
{
    return (float)(expansion->shares[head] + 0.01);
}

/* Over all functions, of the product of two centres' coefficients. */
static float agreement(const struct expansion *expansion, uint32_t a, uint32_t b)
{
    struct panel coefficients = expansion_coefficients(expansion);
    float total = 0;
    for (uint32_t head = 0; head < expansion->heads; head++) {
        float sum = 0;
        for (uint32_t row = head; row < coefficients.rows; row += expansion->heads)
            sum += *panel_cell(&coefficients, row, a) * *panel_cell(&coefficients, row, b);
        total += importance_of(expansion, head) * sum;
    }
    return total;
}

static void weigh_one(const struct expansion *expansion, uint32_t centre)
{
    dictionary_trait(expansion->dictionary, CENTRE_MASS)[centre] =
        agreement(expansion, centre, centre) *
        dictionary_trait(expansion->dictionary, CENTRE_SELF)[centre];
}

void expansion_weigh(const struct expansion *expansion, struct workspace *work)
{
    struct panel coefficients = expansion_coefficients(expansion);
    float *masses = dictionary_trait(expansion->dictionary, CENTRE_MASS);
    const float *selves = dictionary_trait(expansion->dictionary, CENTRE_SELF);
    for (uint32_t output = 0, row = 0; output < expansion->outputs; output++)
        for (uint32_t head = 0; head < expansion->heads; head++)
            work->per_head[row++] = importance_of(expansion, head);
    work->simd->combine_squares(&coefficients, work->per_head, masses);
    for (uint32_t j = 0; !is_learnt(expansion) && j < expansion->dictionary->count; j++)
        masses[j] *= selves[j];
}

static void bequeath(const struct expansion *expansion, uint32_t victim, uint32_t heir, float share)
{
    struct panel coefficients = expansion_coefficients(expansion);
    for (uint32_t row = 0; row < coefficients.rows; row++)
        *panel_cell(&coefficients, row, heir) += share * *panel_cell(&coefficients, row, victim);
    weigh_one(expansion, heir);
}

/* A named kernel between a point and one centre. */
static float named_kernel_at(const struct expansion *expansion, const float *point, uint32_t centre,
                             struct workspace *work)
{
    struct panel block = centres_of(expansion);
    block.cells += centre - centre % CENTRE_BLOCK;
    block.columns = CENTRE_BLOCK;
    named_kernel_row(expansion->options, &block, point, work->per_centre, work);
    return work->per_centre[centre % CENTRE_BLOCK];
}

/* Projects the victim onto its nearest neighbour. */
static void project_away(const struct expansion *expansion, uint32_t victim, struct workspace *work)
{
    struct panel centres = centres_of(expansion);
    for (uint32_t i = 0; i < centres.rows; i++)
        work->other_point[i] = *panel_cell(&centres, i, victim);
    work->simd->distances(&centres, work->other_point, work->distances);
    work->distances[victim] = INFINITY;
    uint32_t heir = panel_least(work->distances, expansion->dictionary->count, work->simd);
    float share = named_kernel_at(expansion, work->other_point, heir, work) /
                  dictionary_trait(expansion->dictionary, CENTRE_SELF)[heir];
    if (isfinite(share))
        bequeath(expansion, victim, heir, share);
}

/* Under the learnt kernel the neighbour is known, and moves towards a victim that it agrees with.
 */
static struct newcomer merge_away(const struct expansion *expansion, uint32_t victim)
{
    struct dictionary *dictionary = expansion->dictionary;
    struct panel centres = centres_of(expansion);
    uint32_t heir = (uint32_t)dictionary_trait(dictionary, CENTRE_NEIGHBOUR)[victim];
    float squared = 0;
    for (uint32_t i = 0; i < centres.rows; i++) {
        float gap = *panel_cell(&centres, i, victim) - *panel_cell(&centres, i, heir);
        squared += gap * gap;
    }
    float overlap = expf(-sqrtf(squared));
    float ratio = agreement(expansion, victim, heir) /
                  (dictionary_trait(dictionary, CENTRE_MASS)[heir] + 1e-20f);
    float move = ratio > 0 ? (float)lesser(3 * overlap * ratio / (1 + ratio), 1) : 0;
    for (uint32_t i = 0; i < centres.rows && move > 0; i++)
        *panel_cell(&centres, i, heir) +=
            move * (*panel_cell(&centres, i, victim) - *panel_cell(&centres, i, heir));
    /* Having moved, it overlaps more. */
    bequeath(expansion, victim, heir, sqrtf(overlap));
    /* If its neighbour was the victim, the newcomer will be. */
    if (dictionary_trait(dictionary, CENTRE_NEIGHBOUR)[heir] == (float)victim)
        dictionary_trait(dictionary, CENTRE_CLOSENESS)[heir] = 0;
    return (struct newcomer){(float)victim, (float)heir, overlap};
}

static void introduce(const struct expansion *expansion, struct newcomer newcomer,
                      struct workspace *work)
{
    struct dictionary *dictionary = expansion->dictionary;
    float *neighbours = dictionary_trait(dictionary, CENTRE_NEIGHBOUR);
    float *closeness = dictionary_trait(dictionary, CENTRE_CLOSENESS);
    uint32_t place = (uint32_t)newcomer.place;
    work->distances[place] = INFINITY;
    uint32_t nearest = panel_least(work->distances, dictionary->count, work->simd);
    work->simd->befriend(dictionary->count, work->similarity, newcomer, neighbours, closeness);
    neighbours[place] = (float)nearest;
    closeness[place] = nearest == place ? 0 : work->similarity[nearest];
}

/* Finds the column for a new centre. */
static uint32_t make_room(const struct expansion *expansion, bool full, struct workspace *work)
{
    struct dictionary *dictionary = expansion->dictionary;
    uint32_t place =
        full ? panel_least(dictionary_trait(dictionary, CENTRE_MASS), dictionary->count, work->simd)
             : dictionary->count++;
    if (is_learnt(expansion))
        introduce(expansion,
                  full ? merge_away(expansion, place) : (struct newcomer){(float)place, 0, 0},
                  work);
    else if (full)
        project_away(expansion, place, work);
    return place;
}

void expansion_add(const struct expansion *expansion, bool grow, bool normalised,
                   struct workspace *work)
{
    uint32_t centre = make_room(expansion, !grow, work);
    struct panel centres = centres_of(expansion), coefficients = expansion_coefficients(expansion);
    for (uint32_t i = 0; i < centres.rows; i++)
        *panel_cell(&centres, i, centre) = work->point[i];
    float self = is_learnt(expansion) ? 1 : named_kernel_at(expansion, work->point, centre, work);
    float unit = !normalised ? 1 : self > 1e-20f ? 1 / self : 0;
    for (uint32_t row = 0; row < coefficients.rows; row++)
        *panel_cell(&coefficients, row, centre) = unit * work->per_head[row];
    dictionary_trait(expansion->dictionary, CENTRE_SELF)[centre] = self;
    weigh_one(expansion, centre);
}

void expansion_mix(const struct expansion *expansion, uint32_t head, double keep, uint32_t other,
                   double take, const struct simd *simd)
{
    struct panel coefficients = expansion_coefficients(expansion);
    for (uint32_t first = 0; first < coefficients.rows; first += expansion->heads)
        simd->mix(coefficients.columns, panel_cell(&coefficients, first + head, 0), (float)keep,
                  panel_cell(&coefficients, first + other, 0), (float)take);
}
