/* usage: fuzz_fragments SEED ROUNDS. Prints how many datagrams came out whole, and how many did not. */
#include <assert.h>
#include <stdio.h>

#include "fragments.h"
#include "mutate.h"

#define TAG 0x123456

static struct reassembly slots[REASSEMBLIES];

static bool
completes(const uint8_t *piece, uint32_t length, uint64_t sequence)
{
	uint8_t *exact = memcpy(malloc(length), piece, length);
	const uint8_t *whole = is_fragment(exact, length) ? fragments_join(slots, exact, &length) : NULL;
	struct parsed_frame parsed;

	free(exact);
	return whole && frame_parse(whole, length, TAG, &parsed) == FRAME_SIGNED && parsed.signature.sequence == sequence;
}

int
main(int argc, char **argv)
{
	static uint8_t whole[FRAME_SIZE_MAX], pieces[FRAGMENTS_MAX][ETH_HEADER_BYTES + FRAGMENT_MTU];
	uint8_t *buffers[FRAGMENTS_MAX], mutant[MUTANT_BYTES_MAX];
	uint32_t lengths[FRAGMENTS_MAX];
	long outcomes[2] = { 0 };
	struct frame frame;

	if (argc != 3)
		return 2;
	srandom((unsigned int)atoi(argv[1]));
	for (int i = 0; i < FRAGMENTS_MAX; i++)
		buffers[i] = pieces[i];
	for (long round = atol(argv[2]); round > 0; round--) {
		frame_build(&frame, &(struct flows){ .source_port = 7, .destination_port = 7 }, 1519 + (unsigned int)random() % 7500);
		frame_copy(whole, &frame);
		frame_sign(whole, &frame, 0, &(struct signature){ .tag = TAG, .sequence = (uint64_t)round });
		fragments_cut(whole, frame.length, (uint16_t)round, buffers, lengths);

		enum { SOUND, ONE_LOST, DAMAGED } fate = random() % 3;
		unsigned int count = fragments_count(frame.length), first = (unsigned int)random() % count, done = 0;

		if (fate == DAMAGED) {
			(void)mutate(mutant, pieces[first], UDP_OFFSET + 1);
			memcpy(pieces[first], mutant, UDP_OFFSET);
		}
		/* From any fragment on, and around. A copy of another one does not make up for a lost one. */
		for (unsigned int i = first; i < first + count; i++) {
			unsigned int taken = (i + (fate == ONE_LOST && i == first)) % count;

			done += completes(pieces[taken], lengths[taken], (uint64_t)round);
		}
		assert(fate == DAMAGED || done == (fate == SOUND));
		outcomes[done == 0]++;
		/* A damaged identification may be that of a datagram to come. */
		for (int i = 0; fate == DAMAGED && i < REASSEMBLIES; i++)
			slots[i].arrived = slots[i].length = 0;
	}
	printf("[%ld,%ld]\n", outcomes[0], outcomes[1]);
	return 0;
}
