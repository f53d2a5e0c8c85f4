#include "outages.h"

#include <inttypes.h>
#include <stdbool.h>

static int64_t
length_ns(const struct gap *gap)
{
	return gap->frames >= OUTAGE_FRAMES ? gap->ended_ns - gap->began_ns : 0;
}

static void
keep(struct outages *outages, struct gap gap)
{
	struct gap *shortest = outages->gaps;

	if (length_ns(&gap) < OUTAGE_NS)
		return;
	for (unsigned int i = 1; i < OUTAGES_KEPT; i++)
		if (length_ns(&outages->gaps[i]) < length_ns(shortest))
			shortest = &outages->gaps[i];
	if (length_ns(&gap) > length_ns(shortest))
		*shortest = gap;
}

/* The frames that are missing between two that arrived. Each stands for the time up to the next. */
static struct gap
between(struct front front, uint64_t sequence, int64_t sent_ns)
{
	uint64_t frames = sequence - front.expected;

	return (struct gap){ front.expected, frames, front.sent_ns + (sent_ns - front.sent_ns) / (int64_t)(frames + 1), sent_ns };
}

/* Frames that were overtaken are not lost, and cut their gap in two. */
static __attribute__((noinline)) void
split(struct outages *outages, uint64_t sequence, uint64_t count, int64_t sent_ns)
{
	for (struct gap *gap = outages->gaps; gap < outages->gaps + OUTAGES_KEPT; gap++) {
		const struct gap whole = *gap;
		const uint64_t end = whole.sequence + whole.frames;

		if (sequence < whole.sequence || sequence >= end)
			continue;
		*gap = (struct gap){ 0 };
		keep(outages, (struct gap){ whole.sequence, sequence - whole.sequence, whole.began_ns, sent_ns });
		if (sequence + count < end)
			keep(outages, between((struct front){ sequence + count, sent_ns }, end, whole.ended_ns));
		return;
	}
}

void
outages_see(struct outages *outages, struct front *front, uint64_t sequence, uint64_t count, int64_t sent_ns)
{
	if (sequence < front->expected)
		split(outages, sequence, count, sent_ns);
	else if (sequence > front->expected)
		keep(outages, between(*front, sequence, sent_ns));
	if (sequence + count > front->expected)
		*front = (struct front){ sequence + count, sent_ns };
}

void
outages_write(const struct outages *outages, int64_t unix_offset_ns, FILE *out)
{
	bool is_first = true;

	fputc('[', out);
	for (const struct gap *gap = outages->gaps; gap < outages->gaps + OUTAGES_KEPT; gap++) {
		if (gap->frames == 0)
			continue;
		fprintf(out, "%s{\"started_unix_ns\":%" PRId64 ",\"duration_ns\":%" PRId64 ",\"frames\":%" PRIu64 "}",
			is_first ? "" : ",", gap->began_ns + unix_offset_ns, length_ns(gap), gap->frames);
		is_first = false;
	}
	fputc(']', out);
}
