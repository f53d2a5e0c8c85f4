/* usage: fuzz_tester SEED ROUNDS. Prints how many mutants were signed, foreign, corrupt, ARP and neighbour discovery. */
#include <stdio.h>

#include "arp.h"
#include "frame.h"
#include "mutate.h"
#include "nd.h"

#define TAG 0x123456

int
main(int argc, char **argv)
{
	static const unsigned int sizes[] = { 64, 65, 200, 84, 201, 64, ND_FRAME_BYTES + FCS_BYTES };
	uint8_t seeds[7][MUTANT_BYTES_MAX], mutant[MUTANT_BYTES_MAX];
	long verdicts[3] = { 0 }, arps = 0, nds = 0;
	struct parsed_frame parsed;
	struct arp_message message = { .operation = ARP_REQUEST };
	struct nd_message asked = { .asks = true };
	struct frame frame;

	if (argc != 3)
		return 2;
	srandom((unsigned int)atoi(argv[1]));
	for (int i = 0; i < 5; i++) {
		frame_build(&frame, &(struct flows){ .source_port = 7, .destination_port = 7, .ipv6 = i > 2 }, sizes[i]);
		frame_copy(seeds[i], &frame);
		frame_sign(seeds[i], &frame, 0, &(struct signature){ .tag = TAG });
	}
	arp_build(seeds[5], &message);
	nd_build(seeds[6], &asked);
	for (long round = atol(argv[2]); round > 0; round--) {
		uint32_t length = mutate(mutant, seeds[round % 7], sizes[round % 7] - FCS_BYTES);
		uint8_t *exact = memcpy(malloc(length), mutant, length); /* so that the sanitizer sees any overrun */

		verdicts[frame_parse(exact, length, TAG, &parsed)]++;
		arps += arp_parse(exact, length, &message);
		nds += nd_parse(exact, length, &asked);
		free(exact);
	}
	printf("[%ld,%ld,%ld,%ld,%ld]\n", verdicts[FRAME_SIGNED], verdicts[FRAME_FOREIGN], verdicts[FRAME_CORRUPT], arps,
	       nds);
	return 0;
}
