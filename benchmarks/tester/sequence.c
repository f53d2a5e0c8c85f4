#include "sequence.h"

#include <string.h>

static uint64_t *
word_of(struct sequence_tracker *tracker, uint64_t sequence)
{
	return &tracker->seen[sequence % SEQUENCE_WINDOW / 64];
}

static uint64_t
bit_of(uint64_t sequence)
{
	return UINT64_C(1) << sequence % 64;
}

/* The bits of skipped numbers still hold the previous lap of the window. */
static void
forget_up_to(struct sequence_tracker *tracker, uint64_t sequence)
{
	if (sequence - tracker->expected >= SEQUENCE_WINDOW) {
		memset(tracker->seen, 0, sizeof(tracker->seen));
		return;
	}
	for (uint64_t missing = tracker->expected; missing < sequence; missing++)
		*word_of(tracker, missing) &= ~bit_of(missing);
}

enum arrival
sequence_track(struct sequence_tracker *tracker, uint64_t sequence)
{
	enum arrival arrival = ARRIVAL_REORDERED;

	if (sequence >= tracker->expected) {
		forget_up_to(tracker, sequence);
		tracker->expected = sequence + 1;
		arrival = ARRIVAL_IN_ORDER;
	} else if (tracker->expected - sequence > SEQUENCE_WINDOW) {
		return ARRIVAL_TOO_LATE;
	} else if (*word_of(tracker, sequence) & bit_of(sequence)) {
		return ARRIVAL_DUPLICATE;
	}
	*word_of(tracker, sequence) |= bit_of(sequence);
	return arrival;
}

void
sequence_advance(struct sequence_tracker *tracker, unsigned int count)
{
	while (count > 0) {
		unsigned int offset = tracker->expected % 64, bits = count < 64 - offset ? count : 64 - offset;

		*word_of(tracker, tracker->expected) |= UINT64_MAX >> (64 - bits) << offset;
		tracker->expected += bits;
		count -= bits;
	}
}
