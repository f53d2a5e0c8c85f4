#include "frame.h"

#include <netinet/in.h>
#include <string.h>

#define IP_HEADER_BYTES 20
#define UDP_HEADER_BYTES 8
#define UDP_OFFSET (ETH_HEADER_BYTES + IP_HEADER_BYTES)
#define IP_DONT_FRAGMENT 0x4000
#define IP_FRAGMENT_BITS 0x3fff
#define WARMUP_BIT 0x80

static uint32_t
sum_words(const uint8_t *data, uint32_t length)
{
	uint32_t sum = 0;

	for (uint32_t i = 0; i + 1 < length; i += 2)
		sum += (uint32_t)load_be(data + i, 2);
	if (length % 2)
		sum += (uint32_t)data[length - 1] << 8;
	return sum;
}

static uint16_t
fold(uint32_t sum)
{
	sum = (sum & 0xffff) + (sum >> 16);
	return (uint16_t)(sum + (sum >> 16));
}

static uint32_t
sum_udp(const uint8_t *ip, const uint8_t *udp, uint32_t udp_bytes)
{
	return sum_words(ip + 12, 8) + IPPROTO_UDP + udp_bytes + sum_words(udp, udp_bytes);
}

void
frame_build(struct frame *frame, const struct flow *flow, unsigned int size)
{
	uint8_t *ip = frame->data + ETH_HEADER_BYTES;
	uint8_t *udp = frame->data + UDP_OFFSET;

	memset(frame, 0, sizeof(*frame));
	frame->length = size - FCS_BYTES;

	memcpy(frame->data, flow->destination.mac, MAC_BYTES);
	memcpy(frame->data + MAC_BYTES, flow->source.mac, MAC_BYTES);
	store_be(frame->data + ETH_TYPE_OFFSET, 2, ETH_TYPE_IPV4);

	ip[0] = 0x45;
	ip[1] = (uint8_t)(flow->dscp << 2);
	store_be(ip + 2, 2, frame->length - ETH_HEADER_BYTES);
	store_be(ip + 6, 2, IP_DONT_FRAGMENT);
	ip[8] = FRAME_TTL;
	ip[9] = IPPROTO_UDP;
	store_be(ip + 12, 4, flow->source.address);
	store_be(ip + 16, 4, flow->destination.address);
	store_be(ip + 10, 2, (uint16_t)~fold(sum_words(ip, IP_HEADER_BYTES)));

	store_be(udp, 2, flow->udp_port);
	store_be(udp + 2, 2, flow->udp_port);
	store_be(udp + 4, 2, frame->length - UDP_OFFSET);
	frame->unsigned_sum = sum_udp(ip, udp, frame->length - UDP_OFFSET);
}

void
frame_sign(struct frame *frame, const struct signature *signature)
{
	uint8_t *tail = frame->data + frame->length - SIGNATURE_BYTES;

	store_be(tail, 3, signature->tag);
	tail[3] = signature->stream | (signature->warmup ? WARMUP_BIT : 0);
	store_be(tail + 4, 6, signature->sequence);
	store_be(tail + 10, 8, (uint64_t)signature->sent_ns);

	uint16_t sum = fold(sum_words(tail, SIGNATURE_BYTES));

	/* At an odd offset each byte falls in the other half of its word (RFC 1071). */
	if (frame->length % 2)
		sum = __builtin_bswap16(sum);
	uint16_t checksum = (uint16_t)~fold(frame->unsigned_sum + sum);

	store_be(frame->data + UDP_OFFSET + 6, 2, checksum ? checksum : 0xffff);
}

enum frame_verdict
frame_parse(const uint8_t *data, uint32_t length, uint32_t tag, struct parsed_frame *parsed)
{
	if (length < FRAME_SIZE_MIN - FCS_BYTES || load_be(data + ETH_TYPE_OFFSET, 2) != ETH_TYPE_IPV4)
		return FRAME_FOREIGN;

	const uint8_t *ip = data + ETH_HEADER_BYTES;
	uint32_t header_bytes = (ip[0] & 0x0fu) * 4;
	uint32_t ip_bytes = (uint32_t)load_be(ip + 2, 2);

	if (ip[0] >> 4 != 4 || ip[9] != IPPROTO_UDP || load_be(ip + 6, 2) & IP_FRAGMENT_BITS ||
	    header_bytes < IP_HEADER_BYTES || ip_bytes > length - ETH_HEADER_BYTES ||
	    ip_bytes < header_bytes + UDP_HEADER_BYTES + SIGNATURE_BYTES)
		return FRAME_FOREIGN;

	const uint8_t *udp = ip + header_bytes;
	const uint8_t *tail = ip + ip_bytes - SIGNATURE_BYTES;

	if (load_be(tail, 3) != tag)
		return FRAME_FOREIGN;
	if (fold(sum_words(ip, header_bytes)) != 0xffff)
		return FRAME_CORRUPT;
	if (load_be(udp + 6, 2) != 0 && fold(sum_udp(ip, udp, ip_bytes - header_bytes)) != 0xffff)
		return FRAME_CORRUPT;

	*parsed = (struct parsed_frame){
		.signature = {
			.tag = tag,
			.stream = tail[3] & ~WARMUP_BIT,
			.warmup = tail[3] & WARMUP_BIT,
			.sequence = load_be(tail + 4, 6),
			.sent_ns = (int64_t)load_be(tail + 10, 8),
		},
		.ttl = ip[8],
		.dscp = ip[1] >> 2,
	};
	return FRAME_SIGNED;
}
