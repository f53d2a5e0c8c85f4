/* Test frames: IPv4 UDP, ending in a signature. */
#ifndef FRAME_H
#define FRAME_H

#include <stdbool.h>
#include <stdint.h>

#include "wire.h"

/* Sizes count the FCS, which the NIC adds and virtual ports do not carry. */
#define FRAME_SIZE_MIN 64
#define FRAME_SIZE_MAX 1518
#define FRAME_TTL 64

/*
 * The last 18 bytes, which is all the payload of a 64-byte frame. Big-endian:
 * tag (3), warm-up bit and stream (1), sequence (6), send time (8).
 */
#define SIGNATURE_BYTES 18
#define SIGNATURE_TAG_MAX 0xffffff

struct signature {
	uint32_t tag; /* tells this trial's frames from an earlier one's */
	uint8_t stream;
	bool warmup;
	uint64_t sequence;
	int64_t sent_ns;
};

struct flow {
	struct station source;
	struct station destination; /* the gateway's MAC, the far port's address */
	uint16_t udp_port;
	uint8_t dscp;
};

struct frame {
	uint32_t length;
	uint32_t unsigned_sum; /* the UDP checksum of all but the signature */
	uint8_t data[FRAME_SIZE_MAX];
};

struct parsed_frame {
	struct signature signature;
	uint8_t ttl;
	uint8_t dscp;
};

enum frame_verdict {
	FRAME_SIGNED,
	FRAME_FOREIGN, /* not from this trial */
	FRAME_CORRUPT, /* from this trial, but a checksum is wrong */
};

void frame_build(struct frame *frame, const struct flow *flow, unsigned int size);
void frame_sign(struct frame *frame, const struct signature *signature);
enum frame_verdict frame_parse(const uint8_t *data, uint32_t length, uint32_t tag,
			       struct parsed_frame *parsed);

#endif
