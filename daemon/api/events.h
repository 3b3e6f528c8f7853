/* Tells a model's followers what a call does to it. */
#pragma once

#include "daemon/api/call.h"

/* Those who follow the call's model, for the next so many samples. A replay has none. */
struct gathering events_gather(const struct call *call, uint64_t samples);

/* Each follows a prediction with all its details. `sample` has a label if it was learnt. */
void events_of_sample(const struct gathering *gathering, const struct call *call,
                      const struct sample *sample, const struct prediction *prediction);

/* Of the model's latest drift. The log is told too. */
void events_of_drift(const struct gathering *gathering, const struct call *call);
