#include "meter.h"

static void
add_ipdv(struct tally *tally, int64_t earlier_ns, int64_t later_ns)
{
	if (later_ns >= earlier_ns)
		histogram_add(&tally->ipdv_rises, (uint64_t)(later_ns - earlier_ns), 1);
	else
		histogram_add(&tally->ipdv_falls, (uint64_t)(earlier_ns - later_ns), 1);
}

static void
remember(struct meter *meter, uint64_t sequence, int64_t delay_ns)
{
	if (meter->recent[sequence % IPDV_WINDOW].number <= sequence) {
		meter->recent[sequence % IPDV_WINDOW].number = sequence + 1;
		meter->recent[sequence % IPDV_WINDOW].delay_ns = delay_ns;
	}
}

/* IPDV follows the order of sending, so a pair counts when the second of its frames arrives. */
static void
pair_with_neighbours(struct meter *meter, struct tally *tally, uint64_t sequence, int64_t delay_ns)
{
	if (sequence > 0 && meter->recent[(sequence - 1) % IPDV_WINDOW].number == sequence)
		add_ipdv(tally, meter->recent[(sequence - 1) % IPDV_WINDOW].delay_ns, delay_ns);
	if (meter->recent[(sequence + 1) % IPDV_WINDOW].number == sequence + 2)
		add_ipdv(tally, delay_ns, meter->recent[(sequence + 1) % IPDV_WINDOW].delay_ns);
	remember(meter, sequence, delay_ns);
}

static void
add_jitter(struct meter *meter, struct tally *tally, uint64_t delay_ns)
{
	uint64_t previous = meter->previous_delay_ns;
	uint64_t change = delay_ns > previous ? delay_ns - previous : previous - delay_ns;

	if (meter->has_previous) {
		histogram_add(&tally->jitter, change, 1);
		meter->rtp_jitter += (change << (RTP_FRACTION_BITS - 4)) - (meter->rtp_jitter >> 4);
		tally->rtp_jitter_sum += meter->rtp_jitter;
		if (meter->rtp_jitter > tally->rtp_jitter_max)
			tally->rtp_jitter_max = meter->rtp_jitter;
	}
	meter->has_previous = true;
	meter->previous_delay_ns = delay_ns;
}

/* Returns whether it was timed, and the newest so far. */
static bool
add_one(struct meter *meter, struct tally *tally, const struct arrivals *arrivals, unsigned int index)
{
	struct timed_frame frame = arrivals->first;

	frame.sequence += index;

	enum arrival arrival = sequence_track(&meter->tracker, frame.sequence);

	if (arrival == ARRIVAL_DUPLICATE || arrival == ARRIVAL_TOO_LATE) {
		++*(arrival == ARRIVAL_DUPLICATE ? &tally->duplicates : &tally->too_late);
		return false;
	}
	if (tally->received++ == 0 || arrivals->ttl < tally->ttl_min)
		tally->ttl_min = arrivals->ttl;
	if (arrivals->ttl > tally->ttl_max)
		tally->ttl_max = arrivals->ttl;
	tally->reordered += arrival == ARRIVAL_REORDERED;
	tally->remarked += arrivals->remarked;
	if (frame.delay_ns < 0) {
		tally->negative_delays++;
		return false;
	}
	histogram_add(&tally->latency, (uint64_t)frame.delay_ns, 1);
	add_jitter(meter, tally, (uint64_t)frame.delay_ns);
	pair_with_neighbours(meter, tally, frame.sequence, frame.delay_ns);
	tally_rank(&tally->worst, &frame);
	return arrival == ARRIVAL_IN_ORDER;
}

/* What add_one() would do for each frame that follows the newest with the same delay. */
static void
add_followers(struct meter *meter, struct tally *tally, const struct arrivals *arrivals, unsigned int count)
{
	uint64_t rtp_jitter = meter->rtp_jitter, sum = 0;

	sequence_advance(&meter->tracker, count);
	tally->received += count;
	tally->remarked += arrivals->remarked ? count : 0;
	histogram_add(&tally->latency, (uint64_t)arrivals->first.delay_ns, count);
	histogram_add(&tally->jitter, 0, count);
	histogram_add(&tally->ipdv_rises, 0, count);
	for (unsigned int i = 0; i < count; i++)
		sum += rtp_jitter -= rtp_jitter >> 4;
	meter->rtp_jitter = rtp_jitter;
	tally->rtp_jitter_sum += sum;
	/* Those before the last have both their neighbours by now. */
	remember(meter, meter->tracker.expected - 1, arrivals->first.delay_ns);
}

void
meter_add(struct meter *meter, struct tally *tally, const struct arrivals *arrivals)
{
	for (unsigned int i = 0; i < arrivals->count; i++) {
		if (add_one(meter, tally, arrivals, i) && i + 1 < arrivals->count) {
			add_followers(meter, tally, arrivals, arrivals->count - i - 1);
			return;
		}
	}
}

void
meter_add_late(struct meter *meter, struct tally *tally, uint64_t sequence)
{
	++*(sequence_track(&meter->tracker, sequence) == ARRIVAL_DUPLICATE ? &tally->duplicates : &tally->too_late);
}
