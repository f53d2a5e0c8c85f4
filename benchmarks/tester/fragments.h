/* Datagrams that are larger than a link's MTU, as IPv4 fragments. */
#ifndef FRAGMENTS_H
#define FRAGMENTS_H

#include "frame.h"

#define FRAGMENT_MTU 1500
#define FRAGMENT_DATA_BYTES (FRAGMENT_MTU - IP_HEADER_BYTES)
#define FRAGMENTS_MAX (FRAME_SIZE_MAX / FRAGMENT_DATA_BYTES + 1)
/* Open vSwitch sends a batch's first fragments apart from its later ones, so several datagrams are open at once. */
#define REASSEMBLIES 32

/* Fragments may come in any order, but only as fragments_cut() made them. */
struct reassembly {
	uint16_t id;
	uint32_t arrived; /* a bit for each fragment */
	uint32_t length; /* of the whole frame; 0 until its last fragment has come */
	uint8_t frame[FRAME_SIZE_MAX];
};

unsigned int fragments_count(uint32_t length);
void fragments_cut(const uint8_t *frame, uint32_t length, uint16_t id, uint8_t **buffers, uint32_t *lengths);
bool is_fragment(const uint8_t *data, uint32_t length);
/* For a frame that is_fragment(). Returns the datagram that it completes, valid until the next call, or NULL. */
const uint8_t *fragments_join(struct reassembly slots[REASSEMBLIES], const uint8_t *data, uint32_t *length);

#endif
