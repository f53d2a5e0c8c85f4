#include "pacer.h"

#include <math.h>

void
pacer_init(struct pacer *pacer, double pps, int64_t start_ns, int64_t warmup_ns, int64_t duration_ns)
{
	*pacer = (struct pacer){ .start_ns = start_ns, .period_ns = 1e9 / pps };
	pacer->first_measured = (uint64_t)llround((double)warmup_ns / pacer->period_ns);
	pacer->end = pacer->first_measured + (uint64_t)llround((double)duration_ns / pacer->period_ns);
}

static void
skip_to(struct pacer *pacer, uint64_t slot)
{
	uint64_t from = pacer->next > pacer->first_measured ? pacer->next : pacer->first_measured;

	pacer->next = slot < pacer->end ? slot : pacer->end;
	if (pacer->next > from)
		pacer->skipped += pacer->next - from;
}

enum slot
pacer_take(struct pacer *pacer, int64_t now_ns)
{
	if (pacer_done(pacer) || now_ns < pacer_due_ns(pacer))
		return SLOT_NONE;

	uint64_t elapsed_slots = (uint64_t)((double)(now_ns - pacer->start_ns) / pacer->period_ns) + 1;

	if (elapsed_slots > pacer->next + PACER_BURST) {
		skip_to(pacer, elapsed_slots - PACER_BURST);
		if (pacer_done(pacer))
			return SLOT_NONE;
	}
	return pacer->next++ < pacer->first_measured ? SLOT_WARMUP : SLOT_MEASURED;
}
