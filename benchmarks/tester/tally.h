/* What one stream adds up to in one interval. A zeroed tally is ready for use. */
#ifndef TALLY_H
#define TALLY_H

#include <stdbool.h>

#include "histogram.h"
#include "outages.h"

#define WORST_FRAMES 8
#define WORST_SPAN_NS 100000000 /* one stall delays many frames, so each such span gives only its worst */
#define RTP_FRACTION_BITS 16

struct timed_frame {
	uint64_t sequence;
	int64_t sent_ns;
	int64_t delay_ns;
};

struct ranking {
	int64_t span_ends_ns;
	struct timed_frame worst[WORST_FRAMES + 1]; /* the last is the open span's */
};

struct tally {
	uint64_t first_sequence;
	uint64_t skipped;
	uint64_t send_failures;
	uint64_t sent;

	uint64_t received; /* distinct frames */
	uint64_t duplicates;
	uint64_t reordered;
	uint64_t too_late;
	uint64_t negative_delays; /* counted, never clamped into a histogram */
	uint64_t remarked; /* arrived with another DSCP */
	int64_t first_arrival_ns;
	int64_t last_arrival_ns;
	uint8_t ttl_min;
	uint8_t ttl_max;

	uint64_t rtp_jitter_max; /* nanoseconds, with RTP_FRACTION_BITS */
	unsigned __int128 rtp_jitter_sum;
	struct ranking worst;
	struct ranking held; /* slots: when each was due, and how much later the tester came to it */
	struct outages outages; /* those that ended in it */

	struct histogram send_gap;
	struct histogram latency;
	struct histogram due_latency;
	struct histogram jitter; /* RFC 4689 */
	struct histogram ipdv_rises; /* RFC 3393, with the zeros */
	struct histogram ipdv_falls;
};

void tally_rank(struct ranking *ranking, const struct timed_frame *frame);

/* Writes a JSON object. The offset turns a send time into Unix time. */
void tally_write(const struct tally *tally, int64_t unix_offset_ns, FILE *out);

#endif
