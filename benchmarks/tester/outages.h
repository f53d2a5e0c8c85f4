/* Spans in which every frame of a stream was lost. Zeroed, both structs are ready. */
#ifndef OUTAGES_H
#define OUTAGES_H

#include <stdint.h>
#include <stdio.h>

#define OUTAGE_NS 50000000
#define OUTAGE_FRAMES 3
#define OUTAGES_KEPT 32 /* the longest */

/* Frames with consecutive numbers, and the time in which they were sent. */
struct gap {
	uint64_t sequence;
	uint64_t frames;
	int64_t began_ns;
	int64_t ended_ns;
};

struct outages {
	struct gap gaps[OUTAGES_KEPT];
};

/* How far a stream's arrivals have got. */
struct front {
	uint64_t expected;
	int64_t sent_ns; /* of the frame before that one */
};

/* These frames left together, and have arrived. At the end, a count of 0 tells of the next that would have left. */
void outages_see(struct outages *outages, struct front *front, uint64_t sequence, uint64_t count, int64_t sent_ns);

/* Writes a JSON array. The offset turns a send time into Unix time. */
void outages_write(const struct outages *outages, int64_t unix_offset_ns, FILE *out);

#endif
