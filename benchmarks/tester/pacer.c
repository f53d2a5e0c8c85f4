#include "pacer.h"

#include <math.h>
#include <stdlib.h>

static uint64_t
lower(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

/* How many slots are due by this time since the start. */
static uint64_t
slots_by(const struct pacer *pacer, int64_t elapsed_ns)
{
	const struct pacing *pacing = &pacer->pacing;

	if (elapsed_ns < 0)
		return 0;

	uint64_t even = (uint64_t)(((double)elapsed_ns + 0.5) * pacer->slots_per_ns);

	if (pacing->offsets_ns == NULL)
		return even + 1;

	uint64_t earlier = even - even % pacing->count;
	int64_t into_ns = elapsed_ns - llround((double)earlier * pacer->period_ns);
	uint32_t low = 0, high = pacing->count;

	while (low < high) {
		uint32_t middle = (low + high) / 2;

		if (pacing->offsets_ns[middle] <= into_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return earlier + low;
}

void
pacer_init(struct pacer *pacer, struct pacing pacing, int64_t start_ns, int64_t warmup_ns, int64_t duration_ns)
{
	*pacer = (struct pacer){
		.pacing = pacing,
		.period_ns = 1e9 / pacing.pps,
		.slots_per_ns = pacing.pps / 1e9,
		.start_ns = start_ns,
		.late_ns = llround(fmax(PACER_LATE_PERIODS * 1e9 / pacing.pps, PACER_LATE_NS)),
	};
	if (pacing.offsets_ns != NULL) {
		pacer->first_measured = slots_by(pacer, warmup_ns - 1);
		pacer->end = slots_by(pacer, warmup_ns + duration_ns - 1);
	} else {
		pacer->first_measured = (uint64_t)llround((double)warmup_ns * pacer->slots_per_ns);
		pacer->end = pacer->first_measured + (uint64_t)llround((double)duration_ns * pacer->slots_per_ns);
	}
}

struct slots
pacer_take(struct pacer *pacer, int64_t now_ns, unsigned int room)
{
	int64_t elapsed_ns = now_ns - pacer->start_ns;
	uint64_t due = lower(slots_by(pacer, elapsed_ns), pacer->end);

	if (due <= pacer->next)
		return (struct slots){ 0 };

	uint64_t stale = lower(slots_by(pacer, elapsed_ns - pacer->late_ns), due);
	uint64_t counted_from = pacer->next > pacer->first_measured ? pacer->next : pacer->first_measured;
	struct slots slots = {
		.first = stale > pacer->next ? stale : pacer->next,
		.skipped = stale > counted_from ? stale - counted_from : 0,
	};

	slots.warmup = slots.first < pacer->first_measured;
	slots.count = (unsigned int)lower((slots.warmup ? lower(due, pacer->first_measured) : due) - slots.first, room);
	pacer->next = slots.first + slots.count;
	return slots;
}

int64_t
pacer_slot_ns(const struct pacer *pacer, uint64_t slot)
{
	const struct pacing *pacing = &pacer->pacing;
	uint64_t into = pacing->offsets_ns != NULL ? slot % pacing->count : 0;

	return pacer->start_ns + (int64_t)((double)(slot - into) * pacer->period_ns + 0.5) +
	       (into ? pacing->offsets_ns[into] : 0);
}

int64_t
pacer_due_ns(const struct pacer *pacer)
{
	return pacer->next < pacer->end ? pacer_slot_ns(pacer, pacer->next) : INT64_MAX;
}

/* Exponential gaps, scaled to fill their cycle: a Poisson process, given its count. */
struct pacing
pacing_poisson(double pps, int64_t duration_ns, uint32_t seed, int64_t offsets_ns[POISSON_CYCLE_MAX])
{
	const uint32_t count = (uint32_t)fmax(1, fmin(POISSON_CYCLE_MAX, round(pps * (double)duration_ns / 1e9)));
	unsigned short state[3] = { 0x330e, (unsigned short)seed, (unsigned short)(seed >> 16) };
	int64_t sum = 0;

	for (uint32_t i = 0; i < count; i++) {
		offsets_ns[i] = sum;
		sum += 1 + llround(-1e9 * log1p(-erand48(state)));
	}
	for (uint32_t i = 0; i < count; i++)
		offsets_ns[i] = (int64_t)((double)offsets_ns[i] / (double)sum * count * 1e9 / pps);
	return (struct pacing){ pps, offsets_ns, count };
}
