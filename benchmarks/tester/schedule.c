#include "schedule.h"

/* Slots that are closer than this, or too many, are timed in steps, each as its earliest. */
#define STEP_NS 2000
#define STEPS_MAX 256

void
schedule_init(struct schedule *schedule, const struct pacer *pacer)
{
	schedule->pacer = pacer;
	schedule->slots_per_step = 1 + (uint64_t)(STEP_NS * pacer->slots_per_ns);
	schedule->newest = 0;
	schedule->shifts[0] = (struct shift){ 0, pacer->first_measured };
}

static const struct shift *
shift_at(const struct schedule *schedule, uint64_t index)
{
	return &schedule->shifts[index % SCHEDULE_SHIFTS];
}

void
schedule_note(struct schedule *schedule, uint64_t sequence, uint64_t slot)
{
	if (slot - sequence != shift_at(schedule, schedule->newest)->ahead)
		schedule->shifts[++schedule->newest % SCHEDULE_SHIFTS] = (struct shift){ sequence, slot - sequence };
}

void
schedule_time(const struct schedule *schedule, uint64_t sequence, uint64_t count, int64_t arrived_ns,
	      struct histogram *delays)
{
	const uint64_t oldest = schedule->newest < SCHEDULE_SHIFTS ? 0 : schedule->newest - SCHEDULE_SHIFTS + 1;
	uint64_t index = schedule->newest;

	if (shift_at(schedule, index)->sequence > sequence) {
		for (uint64_t low = oldest; low < index;) {
			uint64_t middle = (low + index + 1) / 2;

			if (shift_at(schedule, middle)->sequence > sequence)
				index = middle - 1;
			else
				low = middle;
		}
	}

	const struct shift *shift = shift_at(schedule, index);
	const bool follows_missed = index > oldest && shift->sequence == sequence;
	const uint64_t end = sequence + shift->ahead + count;
	uint64_t slot = sequence + shift_at(schedule, index - follows_missed)->ahead;
	uint64_t step = schedule->slots_per_step + (end - slot) / STEPS_MAX;

	for (; slot < end; slot += step) {
		int64_t delay_ns = arrived_ns - pacer_slot_ns(schedule->pacer, slot);

		histogram_add(delays, delay_ns > 0 ? (uint64_t)delay_ns : 0, end - slot < step ? end - slot : step);
	}
}
