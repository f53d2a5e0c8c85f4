/*
 * usage: fuzz_followers SEED ROUNDS. Prints how many frames the quick check took, and how many it left.
 * It must take every sound follower, and none that the full parser reads otherwise.
 */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "frame.h"

#define TAG 0x123456

static void
make(uint8_t *data, const struct frame *frame, uint64_t sequence, int64_t sent_ns)
{
	frame_copy(data, frame);
	frame_sign(data, frame, (uint32_t)random() % FLOWS_MAX, &(struct signature){ TAG, 3, false, sequence, sent_ns });
}

int
main(int argc, char **argv)
{
	uint8_t first[FRAME_SIZE_MIN - FCS_BYTES], next[sizeof(first)];
	long taken[2] = { 0 };
	struct frame frame;

	assert(argc == 3);
	srandom((unsigned int)atoi(argv[1]));
	frame_build(&frame, &(struct flows){ .source_port = 50000, .destination_port = 7, .dscp = 46 }, FRAME_SIZE_MIN);
	for (long round = atol(argv[2]); round > 0; round--) {
		const uint64_t sequence = round % 8 ? (uint64_t)random() : UINT32_MAX - (uint64_t)random() % 64;
		const uint32_t distance = 1 + (uint32_t)random() % 63, flips = (uint32_t)random() % 3;
		struct parsed_frame parsed;

		make(first, &frame, sequence, round);
		make(next, &frame, sequence + distance, round);
		for (uint32_t i = 0; i < flips; i++)
			next[(size_t)random() % sizeof(next)] ^= (uint8_t)(1 << random() % 8);

		const bool follows = frame_follows(next, first, distance);

		assert(follows || flips > 0 || sequence + distance > UINT32_MAX);
		assert(!follows || (memcmp(next, first, ETH_HEADER_BYTES) == 0 &&
				    frame_parse(next, sizeof(next), TAG, &parsed) == FRAME_SIGNED &&
				    parsed.signature.sequence == sequence + distance && parsed.signature.sent_ns == round &&
				    parsed.signature.tag == TAG && parsed.signature.stream == 3 && !parsed.signature.warmup &&
				    parsed.ttl == FRAME_TTL && parsed.dscp == 46));
		taken[!follows]++;
	}
	printf("[%ld,%ld]\n", taken[0], taken[1]);
	return 0;
}
