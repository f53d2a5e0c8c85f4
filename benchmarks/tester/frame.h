/* Test frames: UDP over IPv4 or IPv6, ending in a signature. */
#ifndef FRAME_H
#define FRAME_H

#include <stdbool.h>
#include <stdint.h>

#include "wire.h"

/* Sizes count the FCS, which the NIC adds and virtual ports do not carry. */
#define FRAME_SIZE_MIN 64
#define FRAME6_SIZE_MIN 84
#define FRAME_SIZE_MAX 9018
#define FRAME_TTL 64
#define IP_HEADER_BYTES 20
#define IP6_HEADER_BYTES 40
#define IP6_SOURCE 8
#define IP6_DESTINATION 24
#define UDP_HEADER_BYTES 8
#define UDP_OFFSET (ETH_HEADER_BYTES + IP_HEADER_BYTES)
#define UDP6_OFFSET (ETH_HEADER_BYTES + IP6_HEADER_BYTES)
#define FLOWS_MAX 48000 /* leaves the source ports above 1023 */

/*
 * The last 18 bytes, which is all the payload of a 64-byte frame. Big-endian:
 * tag (3), warm-up bit and stream (1), sequence (6), send time (8).
 */
#define SIGNATURE_BYTES 18
#define SIGNATURE_TAG_MAX 0xffffff
#define SIGNATURE_TAGS 128 /* a trial's, in a row: for each tenant's frames, and for its openers */

struct signature {
	uint32_t tag; /* tells this trial's frames from an earlier one's, and whose they are */
	uint8_t stream;
	bool warmup;
	uint64_t sequence;
	int64_t sent_ns;
};

/* Flow n has the source port less n and, if spread, the destination's address + n; of IPv6, its /64 + n. */
struct flows {
	struct station source;
	struct station destination; /* the gateway's MAC, the far end's address */
	uint16_t source_port, destination_port;
	uint8_t dscp;
	bool ipv6;
	bool spread;
};

/* All of a frame but its flow and its signature. The rest of the payload is zeros. */
struct frame {
	uint8_t headers[64];
	uint32_t length;
	uint16_t ip_sum; /* not yet inverted */
	uint16_t udp_sum;
	uint8_t udp_offset;
	bool spread;
};

/* Where a flow that was opened through a NAT is answered. */
struct mapping {
	uint32_t address; /* 0 until it is known; IPv6 is not translated, and has any other */
	uint16_t port;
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

void frame_build(struct frame *frame, const struct flows *flows, unsigned int size);
/* In two steps, so that as little as can be lies between reading the clock and sending. */
void frame_copy(uint8_t *data, const struct frame *frame);
void frame_sign(uint8_t *data, const struct frame *frame, uint32_t flow, const struct signature *signature);
/* After frame_sign(), and for IPv4. */
void frame_redirect(uint8_t *data, struct mapping to);
/* Of a frame that frame_parse() found signed. */
struct mapping frame_source(const uint8_t *data);
/* Gives the headers a new length, and the start of a UDP checksum for the kernel to finish. */
void frame_leave_to_offload(uint8_t *data, uint32_t length);
/* Of a header without options: what its checksum field lacks, and so 0 for a sound one. */
uint16_t frame_ip_checksum(const uint8_t *ip);
/* The same for what follows an IPv6 header. */
uint16_t frame_ip6_checksum(const uint8_t *ip);
enum frame_verdict frame_parse(const uint8_t *data, uint32_t length, uint32_t first_tag,
			       struct parsed_frame *parsed);
/* The quick way, where frames come fastest. The first is signed and frame_is_smallest(), and the other is as long. */
bool frame_is_smallest(const uint8_t *data, uint32_t length);
bool frame_follows(const uint8_t *data, const uint8_t *first, uint32_t distance);

#endif
