/* IPv6's neighbour solicitations and advertisements (RFC 4861). */
#ifndef ND_H
#define ND_H

#include <stdbool.h>

#include "wire.h"

#define ND_FRAME_BYTES 86

struct nd_message {
	bool asks;
	struct station sender; /* of an advertisement: the station that it tells of */
	struct station target; /* who is asked for, or who had asked */
};

void nd_build(uint8_t frame[ND_FRAME_BYTES], const struct nd_message *message);
bool nd_parse(const uint8_t *frame, uint32_t length, struct nd_message *message);

#endif
