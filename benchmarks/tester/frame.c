#include "frame.h"

#include <netinet/in.h>

#define IP_DONT_FRAGMENT 0x4000
#define IP_FRAGMENT_BITS 0x3fff
#define WARMUP_BIT 0x80

/* In the machine's byte order and 32 bits at a time, which gives the same sum (RFC 1071). */
static inline uint64_t
sum_bytes(const uint8_t *data, uint32_t length)
{
	uint64_t sum = 0;
	uint32_t word;
	uint16_t half;

	for (; length >= sizeof(word); data += sizeof(word), length -= sizeof(word)) {
		memcpy(&word, data, sizeof(word));
		sum += word;
	}
	if (length >= sizeof(half)) {
		memcpy(&half, data, sizeof(half));
		sum += half;
	}
	return length % 2 ? sum + htobe16((uint16_t)(data[length - 1] << 8)) : sum;
}

static inline uint16_t
fold(uint64_t sum)
{
	uint32_t word = (uint32_t)((sum + (sum >> 32 | sum << 32)) >> 32);

	return (uint16_t)((word + (word >> 16 | word << 16)) >> 16);
}

static inline uint64_t
sum_pseudo_header(const uint8_t *ip, uint32_t udp_bytes)
{
	return sum_bytes(ip + 12, 8) + htobe16(IPPROTO_UDP) + htobe16((uint16_t)udp_bytes);
}

void
frame_build(struct frame *frame, const struct flows *flows, unsigned int size)
{
	uint8_t *ip = frame->headers + ETH_HEADER_BYTES;
	uint8_t *udp = frame->headers + UDP_OFFSET;
	uint16_t udp_bytes = (uint16_t)(size - FCS_BYTES - UDP_OFFSET);

	*frame = (struct frame){ .length = size - FCS_BYTES, .spread = flows->spread };
	memcpy(frame->headers, flows->destination.mac, MAC_BYTES);
	memcpy(frame->headers + MAC_BYTES, flows->source.mac, MAC_BYTES);
	store_be16(frame->headers + ETH_TYPE_OFFSET, ETH_TYPE_IPV4);

	ip[0] = 0x45;
	ip[1] = (uint8_t)(flows->dscp << 2);
	store_be16(ip + 2, udp_bytes + IP_HEADER_BYTES);
	store_be16(ip + 6, IP_DONT_FRAGMENT);
	ip[8] = FRAME_TTL;
	ip[9] = IPPROTO_UDP;
	store_be32(ip + 12, flows->source.address);
	store_be32(ip + 16, flows->destination.address);
	frame->ip_sum = be16toh(fold(sum_bytes(ip, IP_HEADER_BYTES)));
	store_be16(ip + 10, (uint16_t)~frame->ip_sum);

	store_be16(udp, flows->source_port);
	store_be16(udp + 2, flows->destination_port);
	store_be16(udp + 4, udp_bytes);
	frame->udp_sum = be16toh(fold(sum_pseudo_header(ip, udp_bytes) + sum_bytes(udp, UDP_HEADER_BYTES)));
}

uint16_t
frame_ip_checksum(const uint8_t *ip)
{
	return (uint16_t)~be16toh(fold(sum_bytes(ip, IP_HEADER_BYTES)));
}

void
frame_copy(uint8_t *data, const struct frame *frame)
{
	memcpy(data, frame->headers, sizeof(frame->headers));
	if (frame->length > sizeof(frame->headers) + SIGNATURE_BYTES)
		memset(data + sizeof(frame->headers), 0, frame->length - sizeof(frame->headers));
}

void
frame_leave_to_offload(uint8_t *data, uint32_t length)
{
	uint8_t *ip = data + ETH_HEADER_BYTES;

	store_be16(ip + 2, (uint16_t)(length - ETH_HEADER_BYTES));
	store_be16(data + UDP_OFFSET + 4, (uint16_t)(length - UDP_OFFSET));
	store_be16(data + UDP_OFFSET + 6, be16toh(fold(sum_pseudo_header(ip, length - UDP_OFFSET))));
}

/* Returns what the flow adds to the UDP checksum. */
static uint32_t
set_flow(uint8_t *data, const struct frame *frame, uint32_t flow)
{
	uint8_t *ip = data + ETH_HEADER_BYTES;

	store_be16(data + UDP_OFFSET, (uint16_t)(load_be16(frame->headers + UDP_OFFSET) - flow));
	if (!frame->spread)
		return 0xffff - flow;
	store_be32(ip + 16, load_be32(frame->headers + ETH_HEADER_BYTES + 16) + flow);
	store_be16(ip + 10, (uint16_t)~fold(frame->ip_sum + flow));
	return 0; /* the address gains what the port loses */
}

void
frame_sign(uint8_t *data, const struct frame *frame, uint32_t flow, const struct signature *signature)
{
	uint8_t *tail = data + frame->length - SIGNATURE_BYTES;
	uint32_t marks = signature->tag << 8 | signature->stream | (signature->warmup ? WARMUP_BIT : 0);
	uint64_t sent_ns = (uint64_t)signature->sent_ns;
	uint64_t sum = marks + signature->sequence + (sent_ns >> 32) + (uint32_t)sent_ns;

	/* At an odd offset each byte falls in the other half of its word. */
	if (frame->length % 2)
		sum <<= 8;
	if (flow != 0)
		sum += set_flow(data, frame, flow);

	uint16_t checksum = (uint16_t)~fold(sum + frame->udp_sum);

	store_be32(tail, marks);
	store_be16(tail + 4, (uint16_t)(signature->sequence >> 32));
	store_be32(tail + 6, (uint32_t)signature->sequence);
	store_be64(tail + 10, sent_ns);
	store_be16(data + UDP_OFFSET + 6, checksum ? checksum : 0xffff);
}

/* RFC 1624. */
static uint16_t
adjusted(const uint8_t *checksum, uint64_t growth)
{
	return (uint16_t)~fold((uint16_t)~load_be16(checksum) + growth);
}

void
frame_redirect(uint8_t *data, struct mapping to)
{
	uint8_t *ip = data + ETH_HEADER_BYTES, *udp = data + UDP_OFFSET;
	const uint64_t growth = (uint64_t)~load_be32(ip + 16) + to.address;
	const uint16_t checksum = adjusted(udp + 6, growth + (uint16_t)~load_be16(udp + 2) + to.port);

	store_be16(ip + 10, adjusted(ip + 10, growth));
	store_be32(ip + 16, to.address);
	store_be16(udp + 2, to.port);
	store_be16(udp + 6, checksum ? checksum : 0xffff);
}

struct mapping
frame_source(const uint8_t *data)
{
	const uint8_t *ip = data + ETH_HEADER_BYTES;

	return (struct mapping){ load_be32(ip + 12), load_be16(ip + (ip[0] & 0x0fu) * 4) };
}

static inline bool
is_intact(const uint8_t *ip, uint32_t header_bytes, uint32_t ip_bytes)
{
	const uint8_t *udp = ip + header_bytes;
	uint32_t udp_bytes = ip_bytes - header_bytes;

	return fold(sum_bytes(ip, header_bytes)) == 0xffff &&
	       (fold(sum_pseudo_header(ip, udp_bytes) + sum_bytes(udp, udp_bytes)) == 0xffff ||
		load_be16(udp + 6) == 0);
}

enum frame_verdict
frame_parse(const uint8_t *data, uint32_t length, uint32_t tag, struct parsed_frame *parsed)
{
	enum { SMALLEST = IP_HEADER_BYTES + UDP_HEADER_BYTES + SIGNATURE_BYTES };

	if (length < FRAME_SIZE_MIN - FCS_BYTES || load_be16(data + ETH_TYPE_OFFSET) != ETH_TYPE_IPV4)
		return FRAME_FOREIGN;

	const uint8_t *ip = data + ETH_HEADER_BYTES;
	uint32_t header_bytes = (ip[0] & 0x0fu) * 4;
	uint32_t ip_bytes = load_be16(ip + 2);
	/* Where frames come fastest, constant lengths let the compiler leave out the loops. */
	bool smallest = ip[0] == 0x45 && ip_bytes == SMALLEST;

	if (!smallest && (ip[0] >> 4 != 4 || header_bytes < IP_HEADER_BYTES || ip_bytes > length - ETH_HEADER_BYTES ||
			  ip_bytes < header_bytes + UDP_HEADER_BYTES + SIGNATURE_BYTES))
		return FRAME_FOREIGN;

	const uint8_t *tail = ip + ip_bytes - SIGNATURE_BYTES;

	if (ip[9] != IPPROTO_UDP || load_be16(ip + 6) & IP_FRAGMENT_BITS || load_be32(tail) >> 8 != tag)
		return FRAME_FOREIGN;
	if (!(smallest ? is_intact(ip, IP_HEADER_BYTES, SMALLEST) : is_intact(ip, header_bytes, ip_bytes)))
		return FRAME_CORRUPT;

	*parsed = (struct parsed_frame){
		.signature = {
			.tag = tag,
			.stream = tail[3] & ~WARMUP_BIT,
			.warmup = tail[3] & WARMUP_BIT,
			.sequence = (uint64_t)load_be16(tail + 4) << 32 | load_be32(tail + 6),
			.sent_ns = (int64_t)load_be64(tail + 10),
		},
		.ttl = ip[8],
		.dscp = ip[1] >> 2,
	};
	return FRAME_SIGNED;
}
